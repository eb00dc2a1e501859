package io.oriel.runtime.communicator;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.oriel.Group;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.spi.Host;
import io.oriel.wireup.CollectiveCheck;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The collective step that creates every new communicator. Each rank contributes a context id that is unique in the
 * job, and a new communicator takes that of its first member. Threads that split different communicators at once
 * therefore cannot pick the same id.
 */
final class CommSplit {
    private static final int COLOR = 0;
    private static final int KEY = 4;
    private static final int CONTEXT = 8;
    private static final int RECORD_BYTES = 16;

    /** A rank's arguments to a split, which say which communicator it joins and where it stands in the order. */
    record ColorKey(int color, int key) {
        static final ColorKey NONE = new ColorKey(Group.UNDEFINED, 0);

        static ColorKey checked(int color, int key) {
            if (color < 0) {
                throw new OrielException(ErrorClass.ARG, "color " + color + " is negative");
            }
            return new ColorKey(color, key);
        }
    }

    private CommSplit() {}

    /**
     * Returns this rank's new context, or null if it joins none. If computing the arguments throws on any rank, the
     * call throws on all.
     */
    static @Nullable CommContext split(Host host, CommContext parent, Supplier<ColorKey> colorKey) {
        ByteBuffer[] records = CollectiveCheck.allGather(host, () -> {
            ColorKey mine = colorKey.get();
            return ByteBuffer.allocate(RECORD_BYTES)
                    .putInt(COLOR, mine.color())
                    .putInt(KEY, mine.key())
                    .putLong(CONTEXT, parent.engine().newContextId())
                    .array();
        });
        int color = records[parent.rank()].getInt(COLOR);
        if (color == Group.UNDEFINED) {
            return null;
        }
        long[] keysAndRanks = new long[records.length];
        int size = 0;
        for (int rank = 0; rank < records.length; rank++) {
            if (records[rank].getInt(COLOR) == color) {
                keysAndRanks[size++] = (long) records[rank].getInt(KEY) << Integer.SIZE | rank;
            }
        }
        Arrays.sort(keysAndRanks, 0, size);
        int[] ranks = new int[size];
        for (int i = 0; i < size; i++) {
            ranks[i] = (int) keysAndRanks[i];
        }
        return new CommContext(
                parent.engine(), RankGroup.of(parent.group().include(ranks)), records[ranks[0]].getLong(CONTEXT));
    }

    /**
     * Throws NOT_SAME on all ranks unless they have the same description of their arguments. Later checks of those
     * arguments then fail on all ranks or on none.
     */
    static void checkSame(Host host, String arguments) {
        byte[][] all = host.allGather(arguments.getBytes(UTF_8));
        for (int rank = 1; rank < all.length; rank++) {
            if (!Arrays.equals(all[rank], all[0])) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "rank 0 passed " + new String(all[0], UTF_8) + ", but rank " + rank + " passed "
                                + new String(all[rank], UTF_8) + "; all ranks must pass the same");
            }
        }
    }
}
