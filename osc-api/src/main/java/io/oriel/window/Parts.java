package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.Accumulator;
import io.oriel.accumulate.Policy;
import io.oriel.engine.Closings;
import io.oriel.epoch.Epochs;
import io.oriel.peer.Targets;
import io.oriel.transfer.DynamicRoute;
import io.oriel.transfer.Router;
import org.jspecify.annotations.Nullable;

/**
 * A new window's machinery, assembled.
 *
 * @param base where this rank's own memory is; 0 in a dynamic window
 * @param firstRankWithMemory the lowest rank whose size is not 0; rank 0 if there is none
 * @param dynamic null in the other flavours
 */
public record Parts(
        Flavor flavor,
        Plan plan,
        long base,
        int firstRankWithMemory,
        Targets targets,
        Epochs epochs,
        Policy policy,
        Accumulator accumulator,
        Router router,
        Hints hints,
        @Nullable DynamicRoute dynamic,
        Closings.Closing closing) {}
