package io.oriel.window.state;

import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;

/**
 * The readers' side of a reader-writer lock among the ranks of a node. A reader sets a flag in its own rank's cache
 * line, so readers never contend. A writer first tells new readers to keep out, and then waits until the flags of the
 * ranks that may be reading are clear.
 *
 * <p>Each reader has a slot to itself, so it clears its flag with a plain store. Any thread may call this class.
 */
public final class ReaderIndicator {
    /** The set of all ranks of the node. */
    public static final long ALL_RANKS = -1;

    private static final int SLOTS = 8;

    private final long ownCacheLine;
    private final long[] lines;
    private final long ownBit;
    private final IdleStrategy idleStrategy;

    /**
     * @param offset the offset of the cache line in a window state
     * @param localStates the addresses of the window states of all ranks on this node, including this one
     */
    public ReaderIndicator(long offset, long ownState, long[] localStates, IdleStrategy idleStrategy) {
        this.ownCacheLine = ownState + offset;
        this.lines = localStates.clone();
        this.idleStrategy = idleStrategy;
        int ownIndex = 0;
        for (int i = 0; i < lines.length; i++) {
            lines[i] += offset;
            ownIndex = lines[i] == ownCacheLine ? i : ownIndex;
        }
        ownBit = 1L << ownIndex;
    }

    /** Returns the bit that stands for this rank in a set of ranks. On a node with more than 64 ranks, several share a bit. */
    public long ownBit() {
        return ownBit;
    }

    /** Sets a flag to a tag other than 0, with a full memory fence. It returns the slot to pass to {@link #exit}. */
    public long enter(long tag) {
        return UnsafeMemory.compareAndExchangeLong(ownCacheLine, 0, tag) == 0 ? ownCacheLine : enterContended(tag);
    }

    public static void exit(long slot) {
        UnsafeMemory.putLongRelease(slot, 0);
    }

    /** Returns once every reader in a set of ranks that had entered with the tag has exited. */
    public void awaitReaders(long tag, long ranks) {
        for (long left = ranks; left != 0; left &= left - 1) {
            for (int index = Long.numberOfTrailingZeros(left); index < lines.length; index += Long.SIZE) {
                awaitReadersIn(lines[index], tag);
            }
        }
    }

    private void awaitReadersIn(long line, long tag) {
        for (long slot = line; slot < line + SLOTS * Long.BYTES; slot += Long.BYTES) {
            for (long wait = 0; UnsafeMemory.getLongVolatile(slot) == tag; ) {
                wait = idleStrategy.idle(wait, WaitReason.CRITICAL_SECTION_WITHOUT_PROGRESS, IdleStrategy.ANY_PEER);
            }
        }
    }

    private long enterContended(long tag) {
        for (long wait = 0; ; wait = idleStrategy.idleBriefly(wait)) {
            for (long slot = ownCacheLine; slot < ownCacheLine + SLOTS * Long.BYTES; slot += Long.BYTES) {
                if (UnsafeMemory.getLongVolatile(slot) == 0 && UnsafeMemory.compareAndExchangeLong(slot, 0, tag) == 0) {
                    return slot;
                }
            }
        }
    }
}
