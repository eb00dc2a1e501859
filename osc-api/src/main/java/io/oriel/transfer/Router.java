package io.oriel.transfer;

import io.oriel.channel.RmaRequest;
import io.oriel.count.Kind;
import io.oriel.count.Wait;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.OrielException;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import org.jspecify.annotations.Nullable;

/** Sends a checked {@link Transfer} down the route that reaches its target. */
public final class Router {
    private final Targets targets;
    private final Routes routes;
    private final @Nullable DynamicRoute dynamic;

    public Router(Targets targets, Routes routes, @Nullable DynamicRoute dynamic) {
        this.targets = targets;
        this.routes = routes;
        this.dynamic = dynamic;
    }

    /** Returns a transfer to fill in. The next two methods give it back. */
    Transfer begin(Kind kind, TypeMap targetType, long targetCount) {
        return Transfer.take(kind, targetType, targetCount);
    }

    /** Starts a transfer at a byte offset in the target's window. */
    void perform(Transfer transfer, Target target, long offset, @Nullable RmaRequest request) {
        try {
            transfer.requested = request != null;
            transfer.reportTo(target.errors(request));
            route(transfer, target, offset);
        } finally {
            transfer.giveBack();
            targets.counters().countWait(Wait.OPERATION);
        }
    }

    /** Carries out a transfer that fetches one scalar, and returns that. */
    long fetch(Transfer transfer, Target target, long offset) {
        long start = targets.counters().clock();
        try {
            transfer.into(null, transfer.resultWord()).reportTo(transfer.blockingError);
            route(transfer, target, offset);
            transfer.blockingError.raise();
            return Raw.getBits(transfer.resultWord(), (int) transfer.incoming);
        } finally {
            transfer.giveBack();
            targets.counters().waited(Wait.OPERATION, start);
        }
    }

    private void route(Transfer transfer, Target target, long offset) {
        try {
            if (dynamic == null) {
                routes.perform(transfer, target, target.span(), offset);
            } else {
                dynamic.perform(transfer, target, offset);
            }
        } catch (OrielException e) {
            // An earlier part of the transfer may still be using the buffer that the exception gives back.
            if (target.hasChannel()) {
                target.channel().completeLocally();
            }
            throw e;
        }
    }
}
