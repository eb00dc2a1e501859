package io.oriel.transfer;

import io.oriel.count.Kind;
import io.oriel.datatype.layout.TypeMap;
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
        return Transfer.take(kind, targetType, targetCount, targets.faults());
    }

    /** Starts a transfer at a byte offset in the target's window. */
    void perform(Transfer transfer, Target target, long offset) {
        try {
            route(transfer, target, offset);
        } finally {
            transfer.giveBack();
        }
    }

    /** Carries out a transfer that fetches one scalar, and returns that. */
    long fetch(Transfer transfer, Target target, long offset) {
        try {
            transfer.into(null, transfer.resultWord()).keepFaults();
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
