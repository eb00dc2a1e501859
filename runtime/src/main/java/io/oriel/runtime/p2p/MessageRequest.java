package io.oriel.runtime.p2p;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.AbstractRequest;
import io.oriel.progress.SpinLock;
import io.oriel.runtime.Status;
import io.oriel.stats.WaitKind;
import org.jspecify.annotations.Nullable;

/** One end of a message, as a request. Its state changes under the progress guard, and is final once it has ended. */
public abstract sealed class MessageRequest extends AbstractRequest permits SendRequest, RecvRequest {

    final CommContext context;
    final PointToPointEngine exchange;

    /** Whether the thread that started the transfer stays in its call until the end. */
    final boolean attended;

    private @Nullable OrielException failure;
    private boolean cancelled;
    private volatile boolean ended;

    MessageRequest(CommContext context, boolean attended) {
        super(context.exchange().progress);
        this.context = context;
        this.exchange = context.exchange();
        this.attended = attended;
    }

    /** Returns what is known of the message once the transfer has ended, well or badly. Does not wait. */
    public abstract Status envelope();

    /** Ends the transfer if nothing has matched it yet. It must still be completed; then ask {@link #isCancelled}. */
    public final void cancel() {
        SpinLock guard = exchange.progress.guard();
        guard.lock();
        try {
            if (!ended) {
                withdraw();
            }
        } catch (Error e) {
            exchange.progress.failure().record(e);
            throw e;
        } finally {
            guard.unlock();
        }
    }

    /** Tells whether the transfer has ended by being cancelled. */
    public final boolean isCancelled() {
        return ended && cancelled;
    }

    /** Throws the failure of a transfer that has ended, if there was one. */
    public final void check() {
        if (failure != null) {
            // Made anew, so that the stack is the caller's and not that of whoever drove progress.
            String place = attended ? "" : context.place(call()) + ": ";
            throw new OrielException(failure.errorClass(), place + failure.reason(), failure.getCause());
        }
    }

    /** Waits until an attended transfer has ended. If the wait itself fails, nothing touches the buffer afterwards. */
    public final void settle() {
        try {
            for (long wait = 0; !ended; ) {
                wait = pause(wait);
            }
        } catch (Error e) {
            exchange.progress.failure().record(e);
            throw e;
        } finally {
            abandon();
        }
    }

    /** Makes sure that the transfer has ended, before its call returns or throws. */
    final void abandon() {
        if (ended) {
            return;
        }
        // Not lock(), which throws when the job has failed.
        exchange.progress.guard().run(() -> {
            if (!ended) {
                withdraw();
                fail(new OrielException(ErrorClass.OTHER, "the call was given up"));
            }
        });
        exchange.progress.awaitTransfersIfFailed();
    }

    @Override
    protected final void countWait() {
        exchange.countWait(WaitKind.MESSAGE);
    }

    @Override
    protected boolean isDone() {
        if (!ended) {
            return false;
        }
        check();
        return true;
    }

    abstract String call();

    /** Takes the transfer out of matching if it is still there. */
    abstract void withdraw();

    /** Lets go of what the transfer holds. Called once, as it ends. */
    abstract void release();

    final boolean hasEnded() {
        return ended;
    }

    final void end(@Nullable OrielException outcome) {
        if (!ended) {
            failure = outcome;
            release();
            ended = true;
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
