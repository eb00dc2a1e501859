package io.oriel.runtime.collective;

import io.oriel.datatype.layout.TypedBuffer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The ranks with which one rank exchanges blocks in a neighbourhood collective, in the order of the blocks. A rank may appear several times, and may be
 * PROC_NULL.
 *
 * @param isGrid whether the neighbours come in pairs, of which the first lies before this rank in some dimension and the second after it
 */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared.
public record Neighbours(int[] sources, int[] destinations, boolean isGrid) {
    void exchange(Schedule schedule, IntFunction<TypedBuffer> sent, TypedBuffer[] received) {
        for (int i = 0; i < sources.length; i++) {
            // In a periodic dimension of one or two ranks, both neighbours are the same. What it sends backwards
            // arrives from ahead.
            int block = isGrid ? i ^ 1 : i;
            schedule.receive(received[block], sources[block]);
        }
        for (int i = 0; i < destinations.length; i++) {
            schedule.send(sent.apply(i), destinations[i]);
        }
    }

    void describeTo(@Nullable CollectiveCall call) {
        if (call != null) {
            call.neighbours = this;
        }
    }
}
