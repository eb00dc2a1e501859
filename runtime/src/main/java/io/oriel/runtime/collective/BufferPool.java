package io.oriel.runtime.collective;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/**
 * Lends native scratch memory to collectives, so that the memory grows with the number of threads in collectives and
 * not with the number of communicators. A call that fails does not return its memory, because a peer may still be
 * reading it. The garbage collector frees that memory.
 */
final class BufferPool {
    private static final long SMALLEST = 4 << 10;
    private static final long LARGEST_KEPT = 64 << 20;
    private static final long ALIGNMENT = 64;
    private static final ArrayDeque<MemorySegment> IDLE = new ArrayDeque<>();

    private BufferPool() {}

    static MemorySegment acquire(long bytes) {
        MemorySegment memory;
        synchronized (IDLE) {
            memory = IDLE.poll();
        }
        if (memory != null && memory.byteSize() >= bytes) {
            return memory;
        }
        long rounded = bytes > LARGEST_KEPT ? bytes : Long.highestOneBit(2 * Math.max(bytes, SMALLEST) - 1);
        try {
            return Arena.ofAuto().allocate(rounded, ALIGNMENT);
        } catch (OutOfMemoryError e) {
            throw new OrielException(
                    ErrorClass.NO_MEM, "there is no room for " + bytes + " bytes of working memory", e);
        }
    }

    static void release(MemorySegment memory) {
        if (memory.byteSize() <= LARGEST_KEPT) {
            synchronized (IDLE) {
                IDLE.push(memory);
            }
        }
    }
}
