package io.oriel.transfer;

import io.oriel.Request;
import io.oriel.count.Kind;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.Done;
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
        return Transfer.take(kind, targetType, targetCount, targets.faults());
    }

    /** Starts a transfer at a byte offset in the target's window. The request means something only if wanted. */
    Request perform(Transfer transfer, Target target, long offset, boolean wantsRequest) {
        try {
            route(transfer, target, offset);
            return wantsRequest && target.hasChannel()
                    ? target.channel().request(transfer.incoming > 0, targets.faults())
                    : Done.REQUEST;
        } finally {
            transfer.giveBack();
        }
    }

    /** Carries out a transfer that fetches one scalar, and returns that. */
    long fetch(Transfer transfer, Target target, long offset) {
        try {
            transfer.incoming = transfer.targetType.size();
            transfer.result.set(null, transfer.resultWord(), 1, transfer.targetType);
            transfer.keepFaults();
            route(transfer, target, offset);
            if (!transfer.faults().isEmpty()) {
                // A target says why it refused, but to the window.
                targets.faults().raise();
                transfer.faults().raise();
            }
            return Raw.getBits(transfer.resultWord(), (int) transfer.incoming);
        } finally {
            transfer.giveBack();
        }
    }

    private void route(Transfer transfer, Target target, long offset) {
        if (dynamic == null) {
            routes.perform(transfer, target, target.span(), offset);
        } else {
            dynamic.perform(transfer, target, offset);
        }
    }
}
