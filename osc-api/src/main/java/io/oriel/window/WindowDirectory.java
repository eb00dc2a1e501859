package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import org.jspecify.annotations.Nullable;

/** The size and displacement unit of each rank of a window, and where its segment lies in a contiguous shared window. */
final class WindowDirectory {
    private final RankGroup group;
    private final ByRank sizes;
    private final ByRank units;

    /** In a contiguous shared window, the offset of each rank's segment in rank 0's block, and then the block's size. */
    private final long @Nullable [] starts;

    /** A number for each rank. If all ranks have the same, it is stored only once. */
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

    WindowDirectory(RankGroup group, CreationArguments[] all) {
        this.group = group;
        long[] allSizes = new long[all.length];
        long[] allUnits = new long[all.length];
        boolean noncontiguous = true;
        for (int rank = 0; rank < all.length; rank++) {
            allSizes[rank] = all[rank].size();
            allUnits[rank] = all[rank].unit();
            noncontiguous &= all[rank].noncontiguous();
        }
        sizes = new ByRank(allSizes);
        units = new ByRank(allUnits);
        starts = all[0].flavor() == Flavor.SHARED && !noncontiguous ? starts(allSizes) : null;
    }

    long unit(int rank) {
        return units.of(rank);
    }

    /** Returns the offset of a rank's segment in rank 0's block, or -1 unless the window is shared and contiguous. */
    long offsetInSharedBlock(int rank) {
        return starts == null ? -1 : starts[rank];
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

    /**
     * Returns how many bytes a rank allocates. That is its own size, except that rank 0 allocates all of a contiguous
     * shared window.
     */
    long blockBytes(int rank) {
        return starts == null ? sizes.of(rank) : rank == 0 ? starts[group.size()] : 0;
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
}
