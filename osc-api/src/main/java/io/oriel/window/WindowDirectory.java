package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.ByteArrays;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.RemoteMemory;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the ranks of a window have told each other while creating it. */
final class WindowDirectory {
    private static final int OFFER_BYTES = 5 + 3 * Long.BYTES;

    private static final int OFFERED_WORDS = 2;
    private static final int OFFERED_AT_ORIGIN = 3;
    private static final int OFFERED_BY_FABRIC = 4;
    private static final int UNCHOSEN = -1;

    // The parts of a rank's keys; the last only if the window uses the fabric.
    private static final int BASE = 0;
    private static final int NODE_CONTROL = 1;
    private static final int NODE_DATA = 2;
    private static final int FABRIC_DATA = 3;

    private final AtomicityMode mode;
    private final Flavor flavor;
    private final RankGroup group;
    private final EndpointTable endpoints;
    private final ByRank sizes;
    private final ByRank units;
    private final long id;

    /** In a contiguous shared window, where each rank's segment starts in rank 0's block, and where that ends. */
    private final long @Nullable [] starts;

    /** Every window keeps this for all its ranks, so it is one array: all keys of a near rank, few of a far one. */
    private byte[] keys = {};

    /** Where each rank's keys start, and where the last one's end. */
    private int[] keyStarts = {};

    /** A number for each rank, which is kept once if all have the same. */
    private static final class ByRank {
        private final long[] values;

        ByRank(long[] all) {
            int same = 1;
            while (same < all.length && all[same] == all[0]) {
                same++;
            }
            values = same == all.length ? new long[] {all[0]} : all;
        }

        long of(int rank) {
            return values[values.length == 1 ? 0 : rank];
        }
    }

    /** Returns a rank's part in the first exchange. */
    static byte[] offer(Flavor flavor, WindowSpec spec, AtomicCapabilities atomics, long id) {
        return ByteBuffer.allocate(OFFER_BYTES)
                .put((byte) flavor.ordinal())
                .put((byte) (spec.info().noncontiguous() ? 1 : 0))
                .put((byte) spec.info()
                        .integerAtomics()
                        .map(Enum::ordinal)
                        .orElse(UNCHOSEN)
                        .intValue())
                .put((byte) (spec.info().emulatesAtOrigin() ? 1 : 0))
                .put((byte) bestWords(atomics).ordinal())
                .putLong(spec.size())
                .putLong(spec.unit())
                .putLong(id)
                .array();
    }

    /** Reads the offers. Every rank has the same ones, so if this throws, it does on all. */
    WindowDirectory(RankGroup group, EndpointTable endpoints, ByteBuffer[] offers) {
        this.group = group;
        this.endpoints = endpoints;
        long[] offeredSizes = new long[offers.length];
        long[] offeredUnits = new long[offers.length];
        Flavor[] flavors = Flavor.values();
        flavor = flavors[offers[0].get(0)];
        boolean noncontiguous = true;
        for (int rank = 0; rank < offers.length; rank++) {
            Flavor theirs = flavors[offers[rank].get()];
            if (theirs != flavor) {
                throw new OrielException(
                        ErrorClass.RMA_FLAVOR,
                        "rank 0 makes a window of flavor %s, but rank %d one of %s".formatted(flavor, rank, theirs));
            }
            noncontiguous &= offers[rank].get() != 0;
            if (offers[rank].getShort() != offers[0].getShort(OFFERED_WORDS)) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "ranks 0 and %d differ in the info key %s or %s"
                                .formatted(rank, WindowInfo.INTEGER_ATOMICS, WindowInfo.EMULATION));
            }
            offers[rank].position(OFFERED_BY_FABRIC + 1);
            offeredSizes[rank] = offers[rank].getLong();
            offeredUnits[rank] = offers[rank].getLong();
        }
        sizes = new ByRank(offeredSizes);
        units = new ByRank(offeredUnits);
        id = offers[0].getLong();
        starts = flavor == Flavor.SHARED && !noncontiguous ? starts(offeredSizes) : null;
        mode = new AtomicityMode(words(offers), offers[0].get(OFFERED_AT_ORIGIN) != 0);
    }

    /** A dynamic window's addresses are checked at the target, which a fabric's atomics would pass by. */
    private AtomicityMode.IntegerAtomics words(ByteBuffer[] offers) {
        int wanted = offers[0].get(OFFERED_WORDS);
        if (flavor == Flavor.DYNAMIC || !usesFabric() || wanted == AtomicityMode.IntegerAtomics.MESSAGE.ordinal()) {
            return AtomicityMode.IntegerAtomics.MESSAGE;
        }
        AtomicityMode.IntegerAtomics best = AtomicityMode.IntegerAtomics.values()[offers[0].get(OFFERED_BY_FABRIC)];
        for (int rank = 1; rank < offers.length; rank++) {
            AtomicityMode.IntegerAtomics theirs =
                    AtomicityMode.IntegerAtomics.values()[offers[rank].get(OFFERED_BY_FABRIC)];
            if (theirs != best) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        ("the fabric's atomics are of kind %s on rank 0, but %s on rank %d, which would lose updates:"
                                        + " give all ranks the same UCX_ATOMIC_MODE and FI_PROVIDER")
                                .formatted(best, theirs, rank));
            }
        }
        AtomicityMode.IntegerAtomics integerAtomics =
                wanted == UNCHOSEN ? best : AtomicityMode.IntegerAtomics.values()[wanted];
        if (integerAtomics != best && best != AtomicityMode.IntegerAtomics.CPU) {
            throw new OrielException(
                    ErrorClass.INFO_VALUE,
                    "info key %s asks for %s, but the fabric's atomics are %s"
                            .formatted(
                                    WindowInfo.INTEGER_ATOMICS,
                                    integerAtomics,
                                    best == AtomicityMode.IntegerAtomics.NIC ? "not the CPU's" : "missing"));
        }
        return integerAtomics;
    }

    private static AtomicityMode.IntegerAtomics bestWords(AtomicCapabilities atomics) {
        boolean usable = atomics.maxWords(AtomicCapabilities.Operation.COMPARE_AND_SWAP, Integer.BYTES) > 0
                && atomics.maxWords(AtomicCapabilities.Operation.COMPARE_AND_SWAP, Long.BYTES) > 0;
        return !usable
                ? AtomicityMode.IntegerAtomics.MESSAGE
                : atomics.byCpu() ? AtomicityMode.IntegerAtomics.CPU : AtomicityMode.IntegerAtomics.NIC;
    }

    /** Returns a rank's part in the second exchange, given the keys of its control block and of its data. */
    static byte[] keys(long base, List<byte[]> exposed) {
        List<byte[]> parts = new ArrayList<>(exposed);
        parts.addFirst(ByteBuffer.allocate(Long.BYTES).putLong(base).array());
        return ByteArrays.join(parts);
    }

    AtomicityMode policy() {
        return mode;
    }

    /** Tells whether any two of the ranks talk through the fabric. */
    boolean usesFabric() {
        for (int rank = 0; rank < group.size() && flavor != Flavor.SHARED; rank++) {
            if (!isMapped(rank)) {
                return true;
            }
        }
        return false;
    }

    private static long[] starts(long[] sizes) {
        long[] starts = new long[sizes.length + 1];
        for (int rank = 0; rank < sizes.length; rank++) {
            starts[rank + 1] = starts[rank] + sizes[rank];
            if (starts[rank + 1] < 0) {
                throw new OrielException(ErrorClass.NO_MEM, "the sum of the ranks' sizes overflows");
            }
        }
        return starts;
    }

    long id() {
        return id;
    }

    /** Returns how many bytes a rank provides: its own segment's, or in a contiguous window rank 0 all of them. */
    long blockBytes(int rank) {
        return starts == null ? sizes.of(rank) : rank == 0 ? starts[group.size()] : 0;
    }

    void setKeys(ByteBuffer[] gathered) {
        var kept = new ByteArrayOutputStream();
        keyStarts = new int[gathered.length + 1];
        for (int rank = 0; rank < gathered.length; rank++) {
            byte[][] parts = ByteArrays.split(gathered[rank]);
            if (isMapped(rank)) {
                kept.writeBytes(ByteArrays.join(List.of(parts)));
            } else if (parts.length > FABRIC_DATA) {
                kept.writeBytes(parts[BASE]);
                kept.writeBytes(parts[FABRIC_DATA]);
            }
            keyStarts[rank + 1] = kept.size();
        }
        keys = kept.toByteArray();
    }

    long size(int rank) {
        return sizes.of(rank);
    }

    /** Returns the lowest rank whose size is not 0, or rank 0 if there is none. */
    int firstRankWithMemory() {
        int rank = 0;
        while (rank < group.size() && size(rank) == 0) {
            rank++;
        }
        return rank % group.size();
    }

    /** Opens a rank's memory. */
    WindowPeer.Access way(int rank) {
        return isMapped(rank) ? nearWay(rank) : farWay(rank);
    }

    private WindowPeer.Access nearWay(int rank) {
        byte[][] theirs = ByteArrays.split(keysOf(rank));
        int worldRank = group.worldRank(rank);
        long stateAddress =
                endpoints.local(worldRank).unpackKey(theirs[NODE_CONTROL]).mappedAddress();
        if (flavor == Flavor.DYNAMIC) {
            return new WindowPeer.Access(units.of(rank), 0, TargetRange.AM_ONLY, stateAddress, null);
        }
        if (starts != null) {
            long start = endpoints
                            .local(group.worldRank(0))
                            .unpackKey(ByteArrays.split(keysOf(0))[NODE_DATA])
                            .mappedAddress()
                    + starts[rank];
            return new WindowPeer.Access(
                    units.of(rank), start, new TargetRange(0, size(rank), start, null), stateAddress, null);
        }
        RemoteMemory data = endpoints.local(worldRank).unpackKey(theirs[NODE_DATA]);
        RemoteMemory atomics = mode.integerAtomics() == AtomicityMode.IntegerAtomics.NIC
                ? endpoints.remote(worldRank).unpackKey(theirs[FABRIC_DATA])
                : null;
        long base = ByteBuffer.wrap(theirs[BASE]).getLong();
        return new WindowPeer.Access(
                units.of(rank),
                base,
                new TargetRange(0, size(rank), data.mappedAddress(), data),
                stateAddress,
                atomics);
    }

    /** From afar a control block is reached by messages alone. */
    private WindowPeer.Access farWay(int rank) {
        if (flavor == Flavor.DYNAMIC) {
            return new WindowPeer.Access(units.of(rank), 0, TargetRange.AM_ONLY, 0, null);
        }
        ByteBuffer theirs = keysOf(rank);
        long base = theirs.getLong();
        byte[] key = new byte[theirs.remaining()];
        theirs.get(key);
        try {
            RemoteMemory data = endpoints.remote(group.worldRank(rank)).unpackKey(key);
            RemoteMemory atomics = mode.integerAtomics() == AtomicityMode.IntegerAtomics.MESSAGE ? null : data;
            return new WindowPeer.Access(
                    units.of(rank), base, new TargetRange(0, size(rank), data.mappedAddress(), data), 0, atomics);
        } catch (OrielException e) {
            // A fence or a lock may be opening the rank, and the others would wait for ever for the rest of it.
            endpoints.failure().record(e);
            throw e;
        }
    }

    /** Tells whether a rank is reached through shared memory, as a shared window's are whatever the transport. */
    boolean isMapped(int rank) {
        int worldRank = group.worldRank(rank);
        return flavor == Flavor.SHARED ? endpoints.isLocal(worldRank) : !endpoints.usesNetwork(worldRank);
    }

    private ByteBuffer keysOf(int rank) {
        return ByteBuffer.wrap(keys, keyStarts[rank], keyStarts[rank + 1] - keyStarts[rank]);
    }
}
