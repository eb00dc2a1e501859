package io.oriel.peer;

import io.oriel.Request;
import io.oriel.am.RmaRequest;
import io.oriel.listener.WindowListener;
import io.oriel.progress.CompletedRequest;
import org.jspecify.annotations.Nullable;

/** Turns an operation into its request variant, with one call before the operation and one after it. Any thread may call it. */
public record RequestIssuer(PeerTable peers) {
    /**
     * Returns the request for an operation that is about to start on a rank. It is null if the operation will be complete
     * when its call returns, and also for a wrong rank, which the operation's own checks report.
     */
    public @Nullable RmaRequest newRequest(int rank) {
        WindowListener listener = peers.listener();
        if (listener != null) {
            listener.requesting();
        }
        WindowPeer target = rank >= 0 && rank < peers.group().size() ? peers.get(rank) : null;
        if (target == null || !target.hasChannel()) {
            peers.serveIfOwn(rank);
            return null;
        }
        RmaRequest spare = target.spareRequest().getAndSet(null);
        return spare != null ? spare : new RmaRequest(target.channel(), peers.stats(), target.errors());
    }

    /** Sends the operation that this thread has just started after {@link #newRequest}, and returns its request. */
    public Request issue(@Nullable RmaRequest request, String call, int rank, boolean fetches) {
        Request issued = unlessComplete(request, call, rank, fetches);
        WindowListener listener = peers.listener();
        return listener == null ? issued : listener.issued(issued);
    }

    private Request unlessComplete(@Nullable RmaRequest request, String call, int rank, boolean fetches) {
        if (request == null) {
            return CompletedRequest.REQUEST;
        }
        WindowPeer target = peers.getEvenIfFreed(rank);
        if (request.issue(call, fetches || (target.isDynamic() && target.stateAddress() == 0))) {
            return request;
        }
        target.spareRequest().setRelease(request);
        return CompletedRequest.REQUEST;
    }
}
