package io.oriel.rma;

import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The checked indices of one indexed call. The list is a copy, so an application that changes its arrays during the call cannot
 * cause an access outside a window. One thread uses a list at a time, and
 * reuses it.
 */
final class IndexList {
    /** The arrays of a longer list are not kept for the next call. */
    private static final int MAX_KEPT = 1 << 16;

    /** For each block, its address if its target is mapped, and otherwise its offset in the target's window. */
    long[] offsets = {};

    /** For each block, its offset in the call's buffers. It is null while the blocks are in the call's order. */
    long @Nullable [] positions;

    int size;

    /** Whether loads and stores are enough for all blocks. That is false if any rank is {@code PROC_NULL}. */
    boolean isAllMapped;

    private int[] ranks = {};
    private boolean hasOneRank;

    // After sorting, the blocks of each target form a group.
    private int groups;
    private int[] groupRanks = new int[1];
    private int[] groupEnds = new int[1];
    private long[] spareOffsets = {};
    private long[] sortedPositions = {};

    /** A number for each rank, which is 0 between calls. */
    private int[] byRank = {};

    /** Checks the first indices of a call, whose blocks have {@code length > 0} elements of a type. */
    void resolve(PeerTable peers, int[] targets, long[] displacements, int count, TypeMap type, int length) {
        if (ranks.length < count) {
            offsets = new long[count];
            ranks = new int[count];
        }
        size = count;
        System.arraycopy(targets, 0, ranks, 0, count);
        long bytes = type.contiguousBytes(length);
        WindowPeer first = peers.peek(ranks[0]);
        hasOneRank = first != null && Arrays.mismatch(ranks, 0, count - 1, ranks, 1, count) < 0;
        if (first != null && hasOneRank && bytes > 0 && tryResolveOn(first, displacements, bytes)) {
            isAllMapped = !first.hasChannel();
            return;
        }
        @Nullable WindowPeer[] opened = peers.table();
        long[] resolved = offsets;
        int[] copied = ranks;
        boolean anyUnmapped = false;
        for (int i = 0; i < count; i++) {
            long displacement = displacements[i];
            WindowPeer target = peers.peek(opened, copied[i]);
            if (target == null || !target.isBlock(displacement, bytes)) {
                target = check(peers, i, copied[i], displacement, type, length);
            }
            resolved[i] = target == null ? 0 : target.address(displacement);
            anyUnmapped |= target == null || target.hasChannel();
        }
        isAllMapped = !anyUnmapped;
    }

    /** Resolves indices that all name one target, in loops that the JIT vectorises. It returns false if any is out of range. */
    private boolean tryResolveOn(WindowPeer target, long[] displacements, long bytes) {
        long[] resolved = offsets;
        int count = size;
        long unit = target.unit();
        long base = target.mappedAddress();
        long last = Math.floorDiv(target.range().end() - bytes, unit);
        System.arraycopy(displacements, 0, resolved, 0, count);
        long signs = last;
        for (int i = 0; i < count; i++) {
            long displacement = resolved[i];
            signs |= displacement | (last - displacement);
            resolved[i] = base + displacement * unit;
        }
        return signs >= 0;
    }

    private static @Nullable WindowPeer check(
            PeerTable peers, int index, int rank, long displacement, TypeMap type, int length) {
        try {
            WindowPeer target = peers.getUnlessProcNull(rank);
            if (target != null) {
                long _ = target.offset(displacement, type.low(length), type.high(length));
            }
            return target;
        } catch (OrielException e) {
            throw atIndex(index, e);
        }
    }

    /** Adds the position in the index arrays to an error. */
    static OrielException atIndex(long index, OrielException error) {
        return error.errorClass() == ErrorClass.WIN
                ? error
                : ErrorContext.prefix("the index at position " + index, error);
    }

    /**
     * Sorts the blocks by their targets with a counting sort, which keeps the order of each target's blocks. It drops those of {@code PROC_NULL}.
     *
     * @param extent the distance between two blocks in the call's buffers
     */
    void groupByRank(int windowSize, long extent) {
        if (hasOneRank) {
            groups = 1;
            groupRanks[0] = ranks[0];
            groupEnds[0] = size;
            return;
        }
        if (byRank.length < windowSize) {
            groupRanks = new int[windowSize];
            groupEnds = new int[windowSize];
            byRank = new int[windowSize];
        }
        if (spareOffsets.length < offsets.length) {
            spareOffsets = new long[offsets.length];
            sortedPositions = new long[offsets.length];
        }
        for (int i = 0; i < size; i++) {
            if (ranks[i] >= 0 && byRank[ranks[i]]++ == 0) {
                groupRanks[groups++] = ranks[i];
            }
        }
        for (int group = 0; group < groups; group++) {
            groupEnds[group] = first(group) + byRank[groupRanks[group]];
            byRank[groupRanks[group]] = first(group);
        }
        long[] sortedOffsets = spareOffsets;
        for (int i = 0; i < size; i++) {
            if (ranks[i] >= 0) {
                int to = byRank[ranks[i]]++;
                sortedOffsets[to] = offsets[i];
                sortedPositions[to] = i * extent;
            }
        }
        for (int group = 0; group < groups; group++) {
            byRank[groupRanks[group]] = 0;
        }
        spareOffsets = offsets;
        offsets = sortedOffsets;
        positions = sortedPositions;
    }

    int groups() {
        return groups;
    }

    int rank(int group) {
        return groupRanks[group];
    }

    /** Returns the number of a group's first block. */
    int first(int group) {
        return group == 0 ? 0 : groupEnds[group - 1];
    }

    /** Returns the number after that of a group's last block. */
    int end(int group) {
        return groupEnds[group];
    }

    /** Ends a call. */
    void clear() {
        groups = 0;
        positions = null;
        if (ranks.length > MAX_KEPT) {
            ranks = new int[0];
            offsets = new long[0];
            spareOffsets = offsets;
            sortedPositions = offsets;
        }
    }
}
