package io.oriel;

import io.oriel.datatype.Datatype;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.peer.PeerTable;
import io.oriel.progress.CompletionWaiter;
import io.oriel.rma.AccumulateOps;
import io.oriel.rma.AtomicOps;
import io.oriel.rma.Notifications;
import io.oriel.rma.PutGet;
import io.oriel.stats.RmaOp;
import io.oriel.window.WindowComponents;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The notified operations of {@link WindowOperations}. {@link IndexedOperations} says why they are not final. */
abstract sealed class NotifiedOperations extends IndexedOperations permits WindowOperations {
    final PeerTable peers;
    final PutGet putGet;
    final AtomicOps atomicOps;
    final AccumulateOps accumulateOps;
    private final Notifications notifications;

    NotifiedOperations(WindowComponents components, PeerTable peers) {
        super(components, peers);
        this.peers = peers;
        putGet = new PutGet(components.epochs(), dispatcher, implicitType);
        atomicOps = new AtomicOps(components.epochs(), dispatcher, implicitType);
        accumulateOps = new AccumulateOps(atomicOps);
        notifications = components.notifications();
    }

    /**
     * Puts a whole buffer, and then adds 1 to one of the target's notification counters, as {@link #sendNotification} does. The origin buffer is
     * in use until the put is complete, as for any put.
     */
    public void putNotify(Object origin, int rank, long displacement, int counter) {
        try {
            long failures = notifications.prepare(peers, rank, counter);
            putGet.transferNotified(RmaOp.PUT, origin, rank, displacement);
            notifications.send(peers, rank, counter, failures);
        } catch (OrielException | Error e) {
            throw handleFailure("putNotify", e);
        }
    }

    /**
     * Does the same with a count and a datatype for each side.
     */
    public void putNotify(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            int counter) {
        try {
            long failures = notifications.prepare(peers, rank, counter);
            putGet.transferNotified(RmaOp.PUT, origin, count, type, rank, displacement, targetCount, targetType);
            notifications.send(peers, rank, counter, failures);
        } catch (OrielException | Error e) {
            throw handleFailure("putNotify", e);
        }
    }

    /**
     * Fills a whole buffer from a rank's window, and notifies that rank once the data has been read, so that it may overwrite it. The result
     * has arrived only when the get is complete, as for any get.
     */
    public void getNotify(Object result, int rank, long displacement, int counter) {
        try {
            long failures = notifications.prepare(peers, rank, counter);
            putGet.transferNotified(RmaOp.GET, result, rank, displacement);
            notifications.send(peers, rank, counter, failures);
        } catch (OrielException | Error e) {
            throw handleFailure("getNotify", e);
        }
    }

    /**
     * Does the same with a count and a datatype for each side.
     */
    public void getNotify(
            @Nullable Object result,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            int counter) {
        try {
            long failures = notifications.prepare(peers, rank, counter);
            putGet.transferNotified(RmaOp.GET, result, count, type, rank, displacement, targetCount, targetType);
            notifications.send(peers, rank, counter, failures);
        } catch (OrielException | Error e) {
            throw handleFailure("getNotify", e);
        }
    }

    /**
     * Combines a whole buffer into a rank's window, and then notifies that rank, as {@link #sendNotification} does.
     */
    public void accumulateNotify(Object origin, Op op, int rank, long displacement, int counter) {
        try {
            long failures = notifications.prepare(peers, rank, counter);
            accumulateOps.accumulate(origin, op, rank, displacement, null);
            notifications.send(peers, rank, counter, failures);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulateNotify", e);
        }
    }

    /**
     * Does the same with a count and a datatype for each side.
     */
    public void accumulateNotify(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op,
            int counter) {
        try {
            long failures = notifications.prepare(peers, rank, counter);
            accumulateOps.accumulate(origin, count, type, rank, displacement, targetCount, targetType, op, null);
            notifications.send(peers, rank, counter, failures);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulateNotify", e);
        }
    }

    /**
     * Adds 1 to one of a rank's notification counters, once all earlier operations on that rank through this window or context are complete
     * there. The call needs an epoch on the rank. It needs no flush, and does not wait for those operations. Each rank has 64 counters, or as many
     * as the info key {@code oriel_notification_counters} asks for. They start at 0, and never decrease.
     *
     * @throws OrielException ARG if there is no such counter, or the error of an earlier operation on the rank. No notification follows an
     *     operation that fails
     */
    public void sendNotification(int rank, int counter) {
        try {
            long failures = notifications.prepare(peers, rank, counter);
            notifications.send(peers, rank, counter, failures);
        } catch (OrielException | Error e) {
            throw handleFailure("sendNotification", e);
        }
    }

    /** Drives progress once, and returns the value of one of this rank's notification counters. This call needs no epoch. */
    public long notifications(int counter) {
        try {
            return notifications.await(peers, counter, Long.MAX_VALUE, 0);
        } catch (OrielException | Error e) {
            throw handleFailure("notifications", e);
        }
    }

    /**
     * Waits until one of this rank's notification counters has reached a number, and returns its value. This thread's loads then see
     * the updates that preceded those notifications. This call needs no epoch, and the thread sleeps if the wait is long.
     */
    public long awaitNotifications(int counter, long atLeast) {
        try {
            return notifications.await(peers, counter, atLeast, CompletionWaiter.FOREVER);
        } catch (OrielException | Error e) {
            throw handleFailure("awaitNotifications", e);
        }
    }

    /**
     * Does the same as {@link #awaitNotifications(int, long)}, but waits only for a limited time. The result is below {@code atLeast} if the time
     * ran out.
     *
     * @throws InterruptedException if the thread is interrupted before the counter has reached the number
     */
    public long awaitNotifications(int counter, long atLeast, Duration timeout) throws InterruptedException {
        long value;
        try {
            value = notifications.await(peers, counter, atLeast, CompletionWaiter.limitOf(timeout));
        } catch (OrielException | Error e) {
            throw handleFailure("awaitNotifications", e);
        }
        if (value < atLeast && Thread.interrupted()) {
            throw new InterruptedException();
        }
        return value;
    }
}
