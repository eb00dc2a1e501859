package io.oriel.rma;

import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import org.jspecify.annotations.Nullable;

/**
 * The checked indices of one indexed call. The list is a copy, so an application that changes its arrays during the call cannot
 * cause an access outside a window. It leaves out the indices whose rank is {@code PROC_NULL}. One thread uses a list at a time, and
 * reuses it.
 */
final class IndexList {
    /** The arrays of a longer list are not kept for the next call. */
    private static final int MAX_KEPT = 1 << 16;

    /** For each block, its address if its target is mapped, and otherwise its offset in the target's window. */
    long[] offsets = {};

    /** For each block, its offset in the call's buffers. */
    long[] positions = {};

    int size;

    /** Whether loads and stores are enough for all targets. */
    boolean isAllMapped;

    private int[] ranks = {};
    private boolean hasOneRank;

    // After sorting, the blocks of each target form a group.
    private int groups;
    private int[] groupRanks = new int[1];
    private int[] groupEnds = new int[1];
    private long[] spareOffsets = {};
    private long[] sparePositions = {};

    /** A number for each rank, which is 0 between calls. */
    private int[] byRank = {};

    /** Checks the first indices of a call, whose blocks have {@code length > 0} elements of a type. */
    void resolve(PeerTable peers, int[] targets, long[] displacements, int count, TypeMap type, int length) {
        if (ranks.length < count) {
            offsets = new long[count];
            positions = new long[count];
            ranks = new int[count];
        }
        @Nullable WindowPeer[] opened = peers.table();
        long bytes = type.contiguousBytes(length);
        long extent = length * type.extent();
        long[] newOffsets = offsets;
        long[] newPositions = positions;
        int[] newRanks = ranks;
        int kept = 0;
        boolean anyChannel = false;
        int anyBits = 0;
        int allBits = -1;
        for (int i = 0; i < count; i++) {
            int rank = targets[i];
            long displacement = displacements[i];
            WindowPeer target = PeerTable.peek(opened, rank);
            if (target == null || !target.isBlock(displacement, bytes)) {
                target = check(peers, i, rank, displacement, type, length);
                if (target == null) {
                    continue;
                }
            }
            newOffsets[kept] = target.address(displacement);
            newPositions[kept] = i * extent;
            newRanks[kept++] = rank;
            anyChannel |= target.hasChannel();
            anyBits |= rank;
            allBits &= rank;
        }
        size = kept;
        isAllMapped = !anyChannel;
        hasOneRank = anyBits == allBits;
        groups = 0;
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

    /** Sorts the blocks by their targets with a counting sort, which keeps the order of each target's blocks. */
    void groupByRank(int windowSize) {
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
            sparePositions = new long[offsets.length];
        }
        for (int i = 0; i < size; i++) {
            if (byRank[ranks[i]]++ == 0) {
                groupRanks[groups++] = ranks[i];
            }
        }
        for (int group = 0; group < groups; group++) {
            groupEnds[group] = first(group) + byRank[groupRanks[group]];
            byRank[groupRanks[group]] = first(group);
        }
        long[] sortedOffsets = spareOffsets;
        long[] sortedPositions = sparePositions;
        for (int i = 0; i < size; i++) {
            int to = byRank[ranks[i]]++;
            sortedOffsets[to] = offsets[i];
            sortedPositions[to] = positions[i];
        }
        for (int group = 0; group < groups; group++) {
            byRank[groupRanks[group]] = 0;
        }
        spareOffsets = offsets;
        sparePositions = positions;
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
        if (ranks.length > MAX_KEPT) {
            ranks = new int[0];
            offsets = new long[0];
            positions = offsets;
            spareOffsets = offsets;
            sparePositions = offsets;
        }
    }
}
