package io.oriel.runtime.collective;

import io.oriel.Request;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.AbstractRequest;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.runtime.p2p.MessageRequest;
import io.oriel.stats.WaitKind;
import io.oriel.transport.Uninterruptible;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@link Schedule} of a non-blocking collective. A thread that waits for the request or tests it runs the steps that are due. While no thread
 * waits, the engine's background thread does. No step runs under the progress lock, because it may call the application's operation.
 */
final class CollectiveRequest extends AbstractRequest {
    private static final int RUNNING = 1 << 30;

    private final CommContext context;
    private final Schedule schedule;
    private final String call;

    /** The number of transfers that the next step waits for. While a step runs, it holds this count far from 0, which keeps other threads out. */
    private final AtomicInteger pending = new AtomicInteger();

    private final AtomicInteger waiters = new AtomicInteger();
    private final Runnable advance = this::advance;

    /** What tells the job's listener that the call is complete. It is null if there is none, or once it has run. */
    private volatile @Nullable Runnable onEnd;

    private volatile List<MessageRequest> transfers = List.of();
    private volatile boolean ended;
    private @Nullable Throwable failure;

    private CollectiveRequest(CommContext context, Schedule schedule, String call) {
        super(context.engine().core());
        this.context = context;
        this.schedule = schedule;
        this.call = call;
    }

    static Request start(CommContext context, Schedule schedule, int tag, String call, @Nullable Runnable onEnd) {
        var request = new CollectiveRequest(context, schedule, call);
        request.onEnd = onEnd;
        schedule.open(tag, request::onTransferEnd);
        request.advance();
        return request;
    }

    @Override
    protected boolean isComplete() {
        advance();
        if (!ended) {
            return false;
        }
        try {
            if (failure instanceof RuntimeException e) {
                throw e;
            }
            if (failure instanceof Error e) {
                throw e;
            }
            schedule.deliver();
            if (onEnd != null) {
                reportEnd();
            }
            return true;
        } catch (OrielException e) {
            throw ErrorContext.prefix(
                    context.errorContext(call), new OrielException(e.errorClass(), e.reason(), e.getCause()));
        }
    }

    @Override
    protected boolean hasEnded() {
        return ended || pending.get() == 0;
    }

    @Override
    protected WaitReason waitReason() {
        MessageRequest awaited = awaited();
        return awaited == null ? WaitReason.CRITICAL_SECTION : awaited.waitReason();
    }

    @Override
    protected int awaitedPeer() {
        MessageRequest awaited = awaited();
        return awaited == null ? IdleStrategy.ANY_PEER : awaited.awaitedPeer();
    }

    @Override
    protected void countWaiter(int change) {
        if (waiters.addAndGet(change) == 0 && pending.get() == 0) {
            context.engine().runInBackground(advance);
        }
        // A wait that throws gives the buffers back to the application, so a step in another thread has to end first.
        while (change < 0
                && !ended
                && pending.get() > RUNNING / 2
                && context.engine().core().failure().hasOccurred()) {
            Uninterruptible.sleep(1_000_000);
        }
    }

    @Override
    protected void recordWait() {
        context.engine().recordWait(WaitKind.COLLECTIVE);
    }

    /** Runs the action once. A second waiter does not return before it has run. */
    private synchronized void reportEnd() {
        Runnable report = onEnd;
        if (report != null) {
            try {
                report.run();
            } finally {
                onEnd = null;
            }
        }
    }

    private @Nullable MessageRequest awaited() {
        for (MessageRequest transfer : transfers) {
            if (!transfer.hasEnded()) {
                return transfer;
            }
        }
        return null;
    }

    private void onTransferEnd() {
        if (pending.decrementAndGet() == 0 && waiters.get() == 0) {
            context.engine().runInBackground(advance);
        }
    }

    private void advance() {
        while (pending.compareAndSet(0, RUNNING)) {
            if (!runStep()) {
                ended = true;
                context.engine().core().progress().waiters().wakeCompleted();
                return;
            }
            List<MessageRequest> started = schedule.transfers();
            transfers = started;
            pending.addAndGet(started.size() - RUNNING);
        }
    }

    private boolean runStep() {
        try {
            context.engine().core().idleStrategy().checkFailure();
            return schedule.runStep();
        } catch (RuntimeException | Error e) {
            Collectives.failJobIfFatal(context, e);
            failure = e;
            schedule.giveUp();
            return false;
        }
    }
}
