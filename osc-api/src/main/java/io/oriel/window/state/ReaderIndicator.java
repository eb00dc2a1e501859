package io.oriel.window.state;

import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;

/**
 * The readers' side of a reader-writer scheme across a node. A thread announces itself on its own rank's cache line, so
 * readers never contend; a writer first tells new readers to keep out, and then waits for those that are present.
 *
 * <p>A thread has a slot to itself, so leaving is a plain store. Any thread may call it.
 */
public final class ReaderIndicator {
    private static final int SLOTS = 8;

    private final long ownLine;
    private final long[] lines;
    private final IdleStrategy idleStrategy;

    /**
     * @param offset the line's place in a control block
     * @param localStates the control blocks of all ranks on this node, this one's included
     */
    public ReaderIndicator(long offset, long ownState, long[] localStates, IdleStrategy idleStrategy) {
        this.ownLine = ownState + offset;
        this.lines = localStates.clone();
        this.idleStrategy = idleStrategy;
        for (int i = 0; i < lines.length; i++) {
            lines[i] += offset;
        }
    }

    /** Announces this thread under a tag other than 0, with a full fence. Returns the slot to {@link #exit}. */
    public long enter(long tag) {
        return UnsafeMemory.compareAndExchangeLong(ownLine, 0, tag) == 0 ? ownLine : enterContended(tag);
    }

    public static void exit(long slot) {
        UnsafeMemory.putLongRelease(slot, 0);
    }

    /** Returns once each thread that was present under the tag has left. */
    public void awaitReaders(long tag) {
        for (long line : lines) {
            for (long slot = line; slot < line + SLOTS * Long.BYTES; slot += Long.BYTES) {
                for (long wait = 0; UnsafeMemory.getLongVolatile(slot) == tag; ) {
                    wait = idleStrategy.idle(wait, WaitReason.CRITICAL_SECTION_WITHOUT_PROGRESS, IdleStrategy.ANY_PEER);
                }
            }
        }
    }

    private long enterContended(long tag) {
        for (long wait = 0; ; wait = idleStrategy.idleBriefly(wait)) {
            for (long slot = ownLine; slot < ownLine + SLOTS * Long.BYTES; slot += Long.BYTES) {
                if (UnsafeMemory.getLongVolatile(slot) == 0 && UnsafeMemory.compareAndExchangeLong(slot, 0, tag) == 0) {
                    return slot;
                }
            }
        }
    }
}
