package io.oriel.am;

import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.AbstractRequest;
import io.oriel.progress.WaitReason;
import io.oriel.progress.WaitScope;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import org.jspecify.annotations.Nullable;

/**
 * The request of one operation that goes through a {@link TargetChannel}. It is the operation's {@link ErrorSink}, so it
 * throws that operation's failure and no other. The application need not wait for a request, so the failure also stays
 * among the target's {@link DeferredErrors} until the request has thrown it.
 */
public final class RmaRequest extends AbstractRequest implements ErrorSink {
    private final TargetChannel channel;
    private final WindowStats stats;
    private final DeferredErrors deferred;
    private volatile @Nullable OrielException failure;
    private String call = "";
    private long batchSequence;
    private long rmaSequence;

    public RmaRequest(TargetChannel channel, WindowStats stats, DeferredErrors deferred) {
        super(channel.core());
        this.channel = channel;
        this.stats = stats;
        this.deferred = deferred;
    }

    @Override
    public void record(OrielException found) {
        if (failure == null) {
            failure = found;
            deferred.add(this, found);
        }
    }

    /**
     * Sends the operation that this thread has just appended to the channel.
     *
     * @param needsReply whether the operation is complete only once its target has replied
     * @return false if the operation has succeeded already, in which case this object can be reused for another
     */
    public boolean issue(String call, boolean needsReply) {
        this.call = call;
        batchSequence = needsReply ? channel.lastOperation() : 0;
        rmaSequence = channel.rmaOps().lastSequence();
        long start = needsReply ? stats.waitStart() : 0;
        channel.sendBatchAndWake();
        stats.recordWaitSince(WaitKind.OPERATION, start);
        return !hasEnded() || failure != null;
    }

    @Override
    protected boolean isComplete() {
        if (!hasEnded()) {
            return false;
        }
        OrielException found = failure;
        if (found != null) {
            deferred.remove(this);
            throw ErrorContext.prefix(
                    stats.errorContext(call), new OrielException(found.errorClass(), found.reason(), found.getCause()));
        }
        return true;
    }

    @Override
    protected WaitReason waitReason() {
        return WaitReason.REPLY;
    }

    @Override
    protected int awaitedPeer() {
        return channel.worldRank();
    }

    @Override
    protected WaitScope scope() {
        return stats;
    }

    @Override
    protected void recordWait() {
        stats.recordWait(WaitKind.OPERATION);
    }

    @Override
    protected boolean hasEnded() {
        return channel.isAcknowledged(batchSequence) && channel.rmaOps().isComplete(rmaSequence);
    }
}
