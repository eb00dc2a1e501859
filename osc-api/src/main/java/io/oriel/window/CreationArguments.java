package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode.IntegerAtomics;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What one rank tells all others in the first round of creating a window.
 *
 * @param wantedAtomics the value of the info key for integer atomics, or null for {@code auto}
 * @param counters the number of notification counters that the rank asks for; all ranks get the largest
 * @param networkAtomics the best kind of integer atomics that the rank's network transport offers
 * @param id an id for the window; that of rank 0 is used
 */
record CreationArguments(
        Flavor flavor,
        boolean noncontiguous,
        @Nullable IntegerAtomics wantedAtomics,
        boolean emulatesAtOrigin,
        int counters,
        IntegerAtomics networkAtomics,
        long size,
        long unit,
        long id) {
    private static final int BYTES = 5 + Integer.BYTES + 3 * Long.BYTES;
    private static final Flavor[] FLAVORS = Flavor.values();
    private static final IntegerAtomics[] ATOMICS = IntegerAtomics.values();

    byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .put((byte) flavor.ordinal())
                .put((byte) (noncontiguous ? 1 : 0))
                .put((byte) (wantedAtomics == null ? -1 : wantedAtomics.ordinal()))
                .put((byte) (emulatesAtOrigin ? 1 : 0))
                .putInt(counters)
                .put((byte) networkAtomics.ordinal())
                .putLong(size)
                .putLong(unit)
                .putLong(id)
                .array();
    }

    /** Reads the arguments of all ranks, and checks that they agree. Every rank has the same input, so all throw or none. */
    static CreationArguments[] readAll(ByteBuffer[] gathered) {
        CreationArguments[] all = new CreationArguments[gathered.length];
        for (int rank = 0; rank < all.length; rank++) {
            all[rank] = read(gathered[rank]);
            if (all[rank].flavor != all[0].flavor) {
                throw new OrielException(
                        ErrorClass.RMA_FLAVOR,
                        "rank 0 makes a window of flavor %s, but rank %d one of %s"
                                .formatted(all[0].flavor, rank, all[rank].flavor));
            }
            if (all[rank].wantedAtomics != all[0].wantedAtomics
                    || all[rank].emulatesAtOrigin != all[0].emulatesAtOrigin) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "ranks 0 and %d differ in the info key %s or %s"
                                .formatted(rank, WindowInfo.INTEGER_ATOMICS, WindowInfo.EMULATION));
            }
        }
        return all;
    }

    private static CreationArguments read(ByteBuffer from) {
        Flavor flavor = FLAVORS[from.get()];
        boolean noncontiguous = from.get() != 0;
        int wanted = from.get();
        return new CreationArguments(
                flavor,
                noncontiguous,
                wanted < 0 ? null : ATOMICS[wanted],
                from.get() != 0,
                from.getInt(),
                ATOMICS[from.get()],
                from.getLong(),
                from.getLong(),
                from.getLong());
    }
}
