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
 * The collective step behind every new communicator. Each rank brings a context number that is unique in the job, and
 * a part takes that of its first member, so threads that divide different parents at once cannot collide.
 */
final class CommSplit {
    private static final int COLOR = 0;
    private static final int KEY = 4;
    private static final int CONTEXT = 8;
    private static final int RECORD_BYTES = 16;

    /** Which part a rank wants to be in, and where in its order. */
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

    /** Returns this rank's part, or null if it wants none. If any rank's wish throws, all ranks do. */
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

    /** Throws NOT_SAME on all ranks unless they describe their arguments alike. Checks of those then fail alike too. */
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
