package io.oriel.am;

import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.AbstractRequest;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import org.jspecify.annotations.Nullable;

/**
 * The request of one operation that goes through a channel. It is the operation's {@link ErrorSink}, so it throws that
 * operation's failure and no other. A program need not wait for a request, so the failure is also among the target's
 * {@link DeferredErrors} until the request has thrown it.
 */
public final class RmaRequest extends AbstractRequest implements ErrorSink {
    private final AmEndpoint channel;
    private final WindowStats counters;
    private final DeferredErrors deferred;
    private volatile @Nullable OrielException failure;
    private String call = "";
    private long batchTicket;
    private long transferTicket;

    public RmaRequest(AmEndpoint channel, WindowStats counters, DeferredErrors deferred) {
        super(channel.progress());
        this.channel = channel;
        this.counters = counters;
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
     * Sends the operation that this thread has just added to the channel.
     *
     * @param needsReply whether the operation is complete only once its target has answered
     * @return false if the operation has succeeded already, in which case this object can serve another one
     */
    public boolean issue(String call, boolean needsReply) {
        this.call = call;
        batchTicket = needsReply ? channel.lastFetch() : 0;
        transferTicket = channel.directs().ticket();
        long start = needsReply ? counters.clock() : 0;
        channel.dispatch();
        counters.waited(WaitKind.OPERATION, start);
        return !hasEnded() || failure != null;
    }

    @Override
    protected boolean isDone() {
        if (!hasEnded()) {
            return false;
        }
        OrielException found = failure;
        if (found != null) {
            deferred.remove(this);
            throw ErrorContext.at(
                    counters.place(call), new OrielException(found.errorClass(), found.reason(), found.getCause()));
        }
        return true;
    }

    @Override
    protected long pause(long wait) {
        return channel.concerning(counters.id()).pause(wait);
    }

    @Override
    protected void countWait() {
        counters.countWait(WaitKind.OPERATION);
    }

    private boolean hasEnded() {
        return channel.isAnswered(batchTicket) && channel.directs().isDone(transferTicket);
    }
}
