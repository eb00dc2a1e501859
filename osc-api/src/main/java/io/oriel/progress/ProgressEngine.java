package io.oriel.progress;

import io.oriel.failure.JobFailure;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Worker;
import io.oriel.transport.WorkerId;
import java.util.Arrays;

/**
 * Polls the workers of one {@link EndpointTable}, passes each message to the {@link MessageHandler} for its tag, and flushes the pending sends. One
 * thread does that at a time, under the <em>progress lock</em>. Threads that wait in a call drive progress themselves.
 * When none does, a {@link ProgressThread} takes over.
 */
public final class ProgressEngine {
    private final JobFailure failure;
    private final EndpointTable endpoints;
    private final WaiterQueue waiters;
    private final SendScheduler sends;
    private final SpinLock lock = new SpinLock();
    private final MessageHandler[] handlers = new MessageHandler[MessageHandler.TAGS];
    private final MessageBuffer message = new MessageBuffer(0);
    private final Worker.Receiver receiver = this::dispatch;
    private MessageHandler[] deferring = {};
    private boolean hasDropped;

    /** Whether a progress thread's latest poll found work. */
    private boolean wasBusy;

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
        this.endpoints = endpoints;
        waiters = new WaiterQueue(endpoints.coresPerRank());
        sends = new SendScheduler(endpoints);
        Arrays.fill(handlers, (MessageHandler) (_, _) -> {});
        handlers[MessageHandler.ADDRESS_TAG] = (_, _) -> {
            throw new MalformedMessageException("a primary worker has sent its address");
        };
    }

    /** Sets the handler for a tag. A handler is registered before any message for it can arrive. */
    public void register(byte tag, MessageHandler handler) {
        handlers[tag] = handler;
        if (handler.defersWork()) {
            deferring = Arrays.copyOf(deferring, deferring.length + 1);
            deferring[deferring.length - 1] = handler;
        }
    }

    /** Returns the progress lock. A thread takes it to touch the state of a handler. */
    public SpinLock lock() {
        return lock;
    }

    public WaiterQueue waiters() {
        return waiters;
    }

    /** Returns the queue to a rank's primary worker, or to the worker that has sent a message. */
    public PendingSendQueue queueTo(int peer) {
        return sends.queueTo(peer);
    }

    /** Sends the address of this engine's worker to a rank, which needs it to reply. The caller holds the progress lock. */
    void sendAddress(int worldRank) {
        byte[] address = endpoints.workerTo(worldRank).address();
        var hello = new MessageBuffer(1 + address.length)
                .putByte(0, MessageHandler.ADDRESS_TAG)
                .putBytes(1, address);
        queueTo(worldRank).send(hello, hello.length(), false);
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
    public void logDropped(int sender, String problem) {
        System.Logger.Level level = hasDropped ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING;
        hasDropped = true;
        System.getLogger("io.oriel")
                .log(level, "dropped a message from rank " + WorkerId.worldRank(sender) + ": " + problem);
    }

    /** Stops for good. Once this method returns, nothing polls the transports or writes to a buffer. */
    void stop() {
        lock.run(() -> stopped = true);
    }

    void releaseTransfers() {
        endpoints.releaseTransfers();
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
        waiters.wakeAll();
        waiters.wakeDormant(failure.hasOccurred());
    }

    void signalProgressThreads() {
        endpoints.signalProgressThreads();
    }

    int applicationPolls() {
        return applicationPolls;
    }

    void countAsBusy() {
        busyPolls++;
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

    /** Does the same for the engine of further workers, but only if that may have work that nobody else is doing. */
    boolean pollInBackgroundIfDue() {
        wasBusy = (wasBusy || tickDue || hasPendingWork()) && drive() > 0;
        return wasBusy;
    }

    private int drive() {
        int work = driveUnderLock();
        if (work > 0) {
            waiters.wakeCompleted();
        }
        return work;
    }

    /** An exception here leaves a message half handled and belongs to no particular call, so it fails the job. */
    private int driveUnderLock() {
        if (!lock.tryLock()) {
            return 0;
        }
        try {
            if (stopped) {
                return 0;
            }
            int work = endpoints.progress(receiver);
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
        for (MessageHandler handler : deferring) {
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
            endpoints.tick();
        } catch (OutOfMemoryError _) {
            // The application may yet free memory, and the next tick does the same work.
        }
    }

    private void dispatch(int sender, long address, int length) {
        messages++;
        try {
            if (!failure.hasOccurred()) {
                MessageHandler handler = message.wrap(address, length).getEnum(0, handlers);
                if (WorkerId.index(sender) == 0 || (handler.servesAllWorkers() && endpoints.hasAccepted(sender))) {
                    handler.receive(sender, message);
                } else {
                    MalformedMessageException.require(
                            message.getByte(0) == MessageHandler.ADDRESS_TAG, "its worker may not send it");
                    endpoints.accept(sender, message.getBytes(1, length - 1));
                }
            }
        } catch (MalformedMessageException e) {
            logDropped(sender, String.valueOf(e.getMessage()));
        }
    }
}
