package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.Members;
import io.oriel.peer.Span;
import io.oriel.peer.Targets;
import io.oriel.progress.Codec;
import io.oriel.progress.Links;
import io.oriel.spi.Region;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What the ranks of a window have told each other while creating it. */
final class Roster implements Targets.Directory {
    private static final int OFFER_BYTES = 2 + 3 * Long.BYTES;

    private final Flavor flavor;
    private final Members group;
    private final Links links;
    private final long[] sizes;
    private final long[] units;
    private final long id;

    /** In a contiguous shared window, where each rank's segment starts in rank 0's block, and where that ends. */
    private final long @Nullable [] starts;

    /** By rank; for each backend the key of its control block, then that of its data. */
    private ByteBuffer[] keys = {};

    /** Returns a rank's part in the first exchange. */
    static byte[] offer(Flavor flavor, Plan plan, long id) {
        return ByteBuffer.allocate(OFFER_BYTES)
                .put((byte) flavor.ordinal())
                .put((byte) (plan.hints().noncontiguous() ? 1 : 0))
                .putLong(plan.size())
                .putLong(plan.unit())
                .putLong(id)
                .array();
    }

    /** Reads the offers. Every rank has the same ones, so if this throws, it does on all. */
    Roster(Members group, Links links, ByteBuffer[] offers) {
        this.group = group;
        this.links = links;
        sizes = new long[offers.length];
        units = new long[offers.length];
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
            sizes[rank] = offers[rank].getLong();
            units[rank] = offers[rank].getLong();
        }
        id = offers[0].getLong();
        starts = flavor == Flavor.SHARED && !noncontiguous ? starts(sizes) : null;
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
        return starts == null ? sizes[rank] : rank == 0 ? starts[sizes.length] : 0;
    }

    void setKeys(ByteBuffer[] keys) {
        this.keys = keys;
    }

    @Override
    public long size(int rank) {
        return sizes[rank];
    }

    @Override
    public long unit(int rank) {
        return units[rank];
    }

    @Override
    public Region control(int rank) {
        return open(rank, 0);
    }

    @Override
    public Span data(int rank) {
        if (flavor == Flavor.DYNAMIC) {
            return Span.BY_MESSAGE;
        }
        if (starts != null) {
            return new Span(0, sizes[rank], open(0, 1).mappedAddress() + starts[rank], null);
        }
        Region region = open(rank, 1);
        return new Span(0, sizes[rank], region.mappedAddress(), region);
    }

    /** Tells whether a rank is reached through shared memory, as a shared window's are whatever the transport. */
    boolean isMapped(int rank) {
        int process = group.process(rank);
        return flavor == Flavor.SHARED ? links.isNear(process) : !links.usesFabric(process);
    }

    private Region open(int rank, int which) {
        byte[][] theirs = Codec.split(keys[rank].duplicate());
        int process = group.process(rank);
        return isMapped(rank)
                ? links.near(process).open(theirs[which])
                : links.far(process).open(theirs[2 + which]);
    }
}
