package io.oriel.rma;

import io.oriel.am.AmEndpoints;
import io.oriel.epoch.EpochState;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.listener.WindowListener;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.CompletionWaiter;
import io.oriel.progress.MessagingCore;
import io.oriel.stats.WaitKind;
import io.oriel.window.state.WindowStateLayout;
import java.lang.invoke.VarHandle;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The notification counters of a window, which are in its ranks' window states. An origin on the target's node adds to a counter itself if
 * its operations are complete. Any other notification is an active message that follows them.
 *
 * <p>A waiter polls at first. Before it sleeps, it adds itself to the counter's sleepers. An origin on its node reads that number
 * after notifying, and wakes the target only if it is not 0. At least one of the two sees the other's update. Any thread may call this
 * class.
 */
public final class Notifications {
    private final PeerTable windowPeers;
    private final EpochState epochs;
    private final AmEndpoints amEndpoints;
    private final MessagingCore core;
    private final WindowStateLayout layout;
    private final long ownState;

    /** For each counter, the condition that it has reached the token. It is created on first use, and a race on that is harmless. */
    private final @Nullable LongPredicate[] conditions;

    public Notifications(
            PeerTable windowPeers,
            EpochState epochs,
            AmEndpoints amEndpoints,
            WindowStateLayout layout,
            long ownState,
            int counters) {
        this.windowPeers = windowPeers;
        this.epochs = epochs;
        this.amEndpoints = amEndpoints;
        this.ownState = ownState;
        core = amEndpoints.core();
        this.layout = layout;
        conditions = new LongPredicate[counters];
    }

    /**
     * Checks a notifying call before its operation starts, and throws the failure of an earlier operation on the rank.
     *
     * @return the number to pass to {@link #send}
     */
    public long prepare(PeerTable peers, int rank, int counter) {
        checkCounter(counter);
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null || !target.hasChannel()) {
            return 0;
        }
        long failures = target.errors().count();
        target.errors().throwIfPresent();
        return failures;
    }

    private void checkCounter(int counter) {
        if (counter < 0 || counter >= conditions.length) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "counter %d is not among the window's counters, 0 to %d; the info key oriel_notification_counters asks for more"
                            .formatted(counter, conditions.length - 1));
        }
    }

    /** Adds 1 to a checked counter of a rank, after the earlier operations of the window or the context that owns the table. */
    public void send(PeerTable peers, int rank, int counter, long failures) {
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return;
        }
        int call = peers.calls().enter();
        try {
            epochs.checkAccessEpoch(target);
            WindowListener listener = peers.listener();
            if (listener != null) {
                listener.notifying(rank, counter);
            }
            long offset = layout.counter(counter);
            if (target.hasChannel()) {
                sendAfterOperations(target, offset, failures);
                peers.stats().recordWait(WaitKind.OPERATION);
            } else {
                UnsafeMemory.getAndAddLong(target.stateAddress() + offset, 1);
            }
            if (target.stateAddress() != 0
                    && UnsafeMemory.getLongVolatile(target.stateAddress() + offset + WindowStateLayout.SLEEPERS) != 0) {
                amEndpoints.wakeWaiters(target.worldRank());
            }
        } finally {
            peers.calls().exit(call);
        }
    }

    private static void sendAfterOperations(WindowPeer target, long offset, long failures) {
        if (target.stateAddress() != 0 && target.channel().isIdle()) {
            target.errors().throwIfFailedSince(failures);
            UnsafeMemory.getAndAddLong(target.stateAddress() + offset, 1);
        } else {
            target.channel().notifications().send(offset, target.isDynamic(), target.errors(), failures);
            VarHandle.fullFence();
        }
    }

    /**
     * Returns the value of one of this rank's counters, once it has reached a number or the wait has ended otherwise.
     *
     * @param nanos the limit, as {@link CompletionWaiter} takes it. With 0, the call only drives progress once
     */
    public long await(PeerTable peers, int counter, long atLeast, long nanos) {
        checkCounter(counter);
        long address = ownState + layout.counter(counter);
        int call = peers.calls().enter();
        try {
            peers.checkLive();
            if (UnsafeMemory.getLongVolatile(address) < atLeast) {
                awaitAt(
                        address,
                        peers.equals(windowPeers) ? condition(counter, address) : condition(peers, address),
                        atLeast,
                        nanos);
                peers.checkLive();
            }
            long value = UnsafeMemory.getLongVolatile(address);
            WindowListener listener = peers.listener();
            if (listener != null) {
                listener.notified(counter, atLeast, value);
            }
            return value;
        } finally {
            peers.calls().exit(call);
            peers.stats().recordWait(WaitKind.NOTIFICATION);
        }
    }

    private void awaitAt(long address, LongPredicate isDone, long atLeast, long nanos) {
        if (nanos == 0) {
            core.idleStrategy().poll();
            return;
        }
        long start = nanos == CompletionWaiter.FOREVER ? 0 : System.nanoTime();
        if (core.waiter().pollBriefly(isDone, atLeast, nanos)) {
            return;
        }
        long left = nanos == CompletionWaiter.FOREVER ? nanos : nanos - (System.nanoTime() - start);
        UnsafeMemory.getAndAddLong(address + WindowStateLayout.SLEEPERS, 1);
        try {
            core.waiter().sleepUntil(isDone, atLeast, left);
        } finally {
            UnsafeMemory.getAndAddLong(address + WindowStateLayout.SLEEPERS, -1);
        }
    }

    private LongPredicate condition(int counter, long address) {
        LongPredicate condition = conditions[counter];
        if (condition == null) {
            condition = condition(windowPeers, address);
            conditions[counter] = condition;
        }
        return condition;
    }

    /** The wait also ends with its window or context. The window's memory is not released before the waiter has left. */
    private static LongPredicate condition(PeerTable peers, long address) {
        return atLeast -> UnsafeMemory.getLongVolatile(address) >= atLeast || peers.isFreed();
    }
}
