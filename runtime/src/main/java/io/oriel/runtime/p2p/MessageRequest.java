package io.oriel.runtime.p2p;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.AbstractRequest;
import io.oriel.progress.WaitReason;
import io.oriel.runtime.Status;
import io.oriel.stats.WaitKind;
import org.jspecify.annotations.Nullable;

/**
 * The request of a send or a receive. Its state changes under the progress lock, and is final once the request has
 * ended.
 */
public abstract sealed class MessageRequest extends AbstractRequest permits SendRequest, RecvRequest {

    final CommContext context;
    final PointToPointEngine p2p;

    /** Whether the thread that started the transfer stays in its call until the transfer ends. */
    final boolean blocking;

    private @Nullable OrielException failure;
    private boolean cancelled;
    private boolean isReported;
    private @Nullable Runnable onEnd;
    private volatile boolean ended;

    MessageRequest(CommContext context, boolean blocking) {
        super(context.engine().core);
        this.context = context;
        this.p2p = context.engine();
        this.blocking = blocking;
    }

    /** Returns what is known of the message after the transfer has completed or failed. It does not wait. */
    public abstract Status currentStatus();

    /**
     * Ends the transfer if nothing has matched it yet. The caller must still complete the request, and can then ask
     * {@link #isCancelled}.
     */
    public final void cancel() {
        p2p.core.lock();
        try {
            if (!ended) {
                tryCancel();
            }
        } catch (Error e) {
            p2p.core.failure().record(e);
            throw e;
        } finally {
            p2p.core.unlock();
        }
    }

    /** Tells whether the transfer has ended by being cancelled. */
    public final boolean isCancelled() {
        return ended && cancelled;
    }

    /** Throws the error of a transfer that has ended, if it failed. */
    public final void throwIfFailed() {
        if (failure != null) {
            // The exception is created anew, so that it has the caller's stack and not that of the thread that drove
            // progress.
            String place = blocking || isInBackground() ? "" : context.errorContext(call()) + ": ";
            throw new OrielException(failure.errorClass(), place + failure.reason(), failure.getCause());
        }
        MessageListener application = p2p.listener();
        if (application != null && !isReported && !cancelled) {
            isReported = true;
            reportEnd(application);
        }
    }

    /** Tells the job's listener that the application has seen the transfer end, unless it belongs to a collective. */
    abstract void reportEnd(MessageListener application);

    /** Waits until a blocking transfer has ended. If the wait itself fails, nothing touches the buffer afterwards. */
    public final void awaitEnd() {
        try {
            for (long wait = 0; !ended; ) {
                wait = p2p.core.idleStrategy().idle(wait, waitReason(), awaitedPeer());
            }
        } catch (OrielException e) {
            p2p.core.beforeThrowing(e);
            throw e;
        } catch (Error e) {
            p2p.core.failure().record(e);
            throw e;
        } finally {
            ensureEnded();
        }
    }

    /** Makes the transfer a part of a non-blocking collective, before it starts. The action runs when it ends, and must not wait. */
    final void listen(Runnable onEnd) {
        this.onEnd = onEnd;
    }

    /** Tells whether neither rank's application may be polling, so that each frame has to wake its receiver. */
    final boolean isInBackground() {
        return onEnd != null;
    }

    final boolean hasFailed() {
        return failure != null;
    }

    /** Makes sure that the transfer has ended, before its call returns or throws. */
    public final void ensureEnded() {
        if (ended) {
            return;
        }
        // The method lock() is not used, because it throws when the job has failed.
        p2p.core.progress().lock().run(() -> {
            if (!ended) {
                tryCancel();
                fail(new OrielException(ErrorClass.OTHER, "the call was given up"));
            }
        });
        p2p.core.awaitRmaIfFailed();
    }

    @Override
    protected final void recordWait() {
        p2p.recordWait(WaitKind.MESSAGE);
    }

    @Override
    protected boolean isComplete() {
        if (!ended) {
            return false;
        }
        throwIfFailed();
        return true;
    }

    @Override
    public abstract WaitReason waitReason();

    @Override
    public abstract int awaitedPeer();

    abstract String call();

    /** Removes the transfer from matching if it is still unmatched. */
    abstract void tryCancel();

    /** Releases what the transfer holds. It is called once, when the transfer ends. */
    abstract void release();

    @Override
    public final boolean hasEnded() {
        return ended;
    }

    final void end(@Nullable OrielException outcome) {
        if (!ended) {
            failure = outcome;
            release();
            ended = true;
            if (onEnd != null) {
                onEnd.run();
            }
            if (!blocking) {
                // Another thread's call can end the transfer outside any poll.
                p2p.core.progress().waiters().wakeCompleted();
            }
        }
    }

    public final void fail(OrielException reason) {
        end(reason);
    }

    final void endCancelled() {
        cancelled = true;
        end(null);
    }
}
