package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.AtomicityMode.IntegerAtomics;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.ByteArrays;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a range of consecutive ranks has passed to the creation of a window. An all-reduce combines the summaries of single ranks into that of
 * all. Apart from the records, its size does not depend on the number of ranks.
 *
 * @param firstRank the lowest rank of the range
 * @param id an id for the window, which comes from that rank
 * @param wantedAtomics the value of the info key for integer atomics, or null for {@code auto}
 * @param networkAtomics the best kind of integer atomics that the network offers to this window
 * @param noncontiguous whether all ranks allow gaps between the segments of a shared window
 * @param allRegistered whether all ranks have registered the memory that the network's atomics would need
 * @param firstRankWithMemory the lowest rank whose size is not 0, or {@link #NO_RANK}
 * @param records the {@link PeerRecord}s that the ranks have passed along, as {@link ByteArrays} joins them
 */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared.
record CreationSummary(
        int firstRank,
        long id,
        Flavor flavor,
        @Nullable IntegerAtomics wantedAtomics,
        IntegerAtomics networkAtomics,
        AtomicityMode mode,
        int fewestCounters,
        int mostCounters,
        boolean noncontiguous,
        boolean allRegistered,
        int firstRankWithMemory,
        byte[] records) {
    static final int NO_RANK = Integer.MAX_VALUE;

    private static final int FIXED_BYTES = 7 + 4 * Integer.BYTES + Long.BYTES;
    private static final Flavor[] FLAVORS = Flavor.values();
    private static final IntegerAtomics[] ATOMICS = IntegerAtomics.values();

    /** Returns the summary of two adjacent ranges, or throws if their arguments do not agree. */
    static byte[] combine(byte[] lower, byte[] higher) {
        return read(lower).followedBy(read(higher)).toBytes();
    }

    private CreationSummary followedBy(CreationSummary next) {
        checkSame(next);
        return new CreationSummary(
                firstRank,
                id,
                flavor,
                wantedAtomics,
                networkAtomics,
                mode,
                Math.min(fewestCounters, next.fewestCounters),
                Math.max(mostCounters, next.mostCounters),
                noncontiguous && next.noncontiguous,
                allRegistered && next.allRegistered,
                Math.min(firstRankWithMemory, next.firstRankWithMemory),
                ByteArrays.concat(records, next.records));
    }

    private void checkSame(CreationSummary next) {
        if (next.flavor != flavor) {
            throw new OrielException(
                    ErrorClass.RMA_FLAVOR,
                    "rank %d makes a window of flavor %s, but rank %d one of %s"
                            .formatted(firstRank, flavor, next.firstRank, next.flavor));
        }
        if (next.wantedAtomics != wantedAtomics || next.mode.emulatesAtOrigin() != mode.emulatesAtOrigin()) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "ranks %d and %d differ in the info key %s or %s"
                            .formatted(firstRank, next.firstRank, WindowInfo.INTEGER_ATOMICS, WindowInfo.EMULATION));
        }
        if (next.networkAtomics != networkAtomics || next.mode.integerAtomics() != mode.integerAtomics()) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    ("the fabric's atomics are of kind %s on rank %d, but %s on rank %d, which would lose updates:"
                                    + " give all ranks the same UCX_ATOMIC_MODE and FI_PROVIDER")
                            .formatted(describeAtomics(), firstRank, next.describeAtomics(), next.firstRank));
        }
    }

    private String describeAtomics() {
        return networkAtomics + (mode.integerAtomics() == networkAtomics ? "" : " (not used)");
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(FIXED_BYTES + records.length)
                .putInt(firstRank)
                .putLong(id)
                .put((byte) flavor.ordinal())
                .put((byte) (wantedAtomics == null ? -1 : wantedAtomics.ordinal()))
                .put((byte) networkAtomics.ordinal())
                .put((byte) mode.integerAtomics().ordinal())
                .put((byte) (mode.emulatesAtOrigin() ? 1 : 0))
                .putInt(fewestCounters)
                .putInt(mostCounters)
                .put((byte) (noncontiguous ? 1 : 0))
                .put((byte) (allRegistered ? 1 : 0))
                .putInt(firstRankWithMemory)
                .put(records)
                .array();
    }

    static CreationSummary read(byte[] bytes) {
        ByteBuffer from = ByteBuffer.wrap(bytes);
        return new CreationSummary(
                from.getInt(),
                from.getLong(),
                FLAVORS[from.get()],
                atomicsOrNull(from.get()),
                ATOMICS[from.get()],
                new AtomicityMode(ATOMICS[from.get()], from.get() != 0),
                from.getInt(),
                from.getInt(),
                from.get() != 0,
                from.get() != 0,
                from.getInt(),
                Arrays.copyOfRange(bytes, FIXED_BYTES, bytes.length));
    }

    private static @Nullable IntegerAtomics atomicsOrNull(int ordinal) {
        return ordinal < 0 ? null : ATOMICS[ordinal];
    }
}
