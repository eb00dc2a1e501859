package io.oriel.progress;

import io.oriel.failure.JobFailure;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import java.util.Arrays;

/**
 * Polls the transports, passes each message to the {@link MessageHandler} for its tag, and flushes the pending sends. One
 * thread does that at a time, under the <em>progress lock</em>. Threads that wait in a call drive progress themselves.
 * When none does, a {@link ProgressThread} takes over.
 */
public final class ProgressEngine {
    private final JobFailure failure;
    private final Transport[] transports;
    private final SendScheduler sends;
    private final SpinLock lock = new SpinLock();
    private final MessageHandler[] handlers = new MessageHandler[MessageHandler.TAGS];
    private final MessageBuffer message = new MessageBuffer(0);
    private final Transport.Receiver receiver = this::dispatch;
    private boolean hasDropped;

    // These counts only decide who polls and how long a waiter parks, so races on them are harmless.
    private int applicationPolls;
    private int busyPolls;
    private int messages;
    private int silentWork;

    /** A progress thread sets this, and whichever thread next holds the lock runs the tick and clears it. */
    private volatile boolean tickDue;

    private volatile boolean stopped;

    ProgressEngine(EndpointTable endpoints, JobFailure failure) {
        this.failure = failure;
        transports = endpoints.transports().toArray(new Transport[0]);
        sends = new SendScheduler(endpoints);
        Arrays.fill(handlers, (MessageHandler) (_, _) -> {});
    }

    /** Sets the handler for a tag. All handlers are registered before the progress threads start. */
    public void register(byte tag, MessageHandler handler) {
        handlers[tag] = handler;
    }

    /** Returns the progress lock. A thread takes it to touch the state of a handler. */
    public SpinLock lock() {
        return lock;
    }

    public PendingSendQueue queueTo(int worldRank) {
        return sends.queueTo(worldRank);
    }

    /** Drives progress once for a thread of the application, unless another thread is doing so. Returns the work done. */
    public int poll() {
        applicationPolls++;
        return drive();
    }

    /** Tells whether any handler has work put off, or any message is waiting to be sent. */
    public boolean hasPendingWork() {
        for (MessageHandler handler : handlers) {
            if (handler.hasPendingWork()) {
                return true;
            }
        }
        return sends.hasBacklog();
    }

    /** Logs a malformed message. Only the first is a warning, so that a flood of them cannot fill the log. */
    public void logDropped(int worldRank, String problem) {
        System.Logger.Level level = hasDropped ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING;
        hasDropped = true;
        System.getLogger("io.oriel").log(level, "dropped a message from rank " + worldRank + ": " + problem);
    }

    /** Stops for good. Once this method returns, nothing polls the transports or writes to a buffer. */
    void stop() {
        lock.run(() -> stopped = true);
    }

    boolean isStopped() {
        return stopped;
    }

    boolean hasRmaInFlight() {
        return lock.call(() -> !stopped && Arrays.stream(handlers).anyMatch(MessageHandler::hasRmaInFlight));
    }

    void onStall(int awaitedPeer, long nanos) {
        for (MessageHandler handler : handlers) {
            handler.onStall(awaitedPeer, nanos);
        }
    }

    void requestTick() {
        tickDue = true;
    }

    int applicationPolls() {
        return applicationPolls;
    }

    /** Returns the number of polls that have found work. */
    int busyPolls() {
        return busyPolls;
    }

    /** Returns how often a network's progress thread has found work that was no message, such as a peer's RMA. */
    int silentWork() {
        return silentWork;
    }

    /** Drives progress once for a progress thread, and tells whether there was work. */
    boolean pollInBackground(boolean forNetwork) {
        int before = messages;
        boolean worked = drive() > 0;
        silentWork += worked && forNetwork && messages == before ? 1 : 0;
        return worked;
    }

    /** An exception here leaves a message half handled and belongs to no particular call, so it fails the job. */
    private int drive() {
        if (!lock.tryLock()) {
            return 0;
        }
        try {
            if (stopped) {
                return 0;
            }
            int work = 0;
            for (Transport transport : transports) {
                work += transport.progress(receiver);
            }
            if (!failure.hasOccurred()) {
                work += doPendingWork();
            }
            busyPolls += work > 0 ? 1 : 0;
            return work;
        } catch (RuntimeException e) {
            failure.record(e);
            return 0;
        } catch (Error e) {
            failure.record(e);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    private int doPendingWork() {
        int work = sends.flush();
        for (MessageHandler handler : handlers) {
            work += handler.doPendingWork();
        }
        if (tickDue) {
            tickDue = false;
            tick();
        }
        return work;
    }

    private void tick() {
        try {
            for (MessageHandler handler : handlers) {
                handler.tick();
            }
            sends.purgeEndedPeers();
        } catch (OutOfMemoryError _) {
            // The application may yet free memory, and the next tick does the same work.
        }
    }

    private void dispatch(int worldRank, long address, int length) {
        messages++;
        try {
            if (!failure.hasOccurred()) {
                message.wrap(address, length).getEnum(0, handlers).receive(worldRank, message);
            }
        } catch (MalformedMessageException e) {
            logDropped(worldRank, String.valueOf(e.getMessage()));
        }
    }
}
