package io.oriel.window.memory;

import io.oriel.transport.OwnedBlock;
import io.oriel.transport.Uninterruptible;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Starts a garbage collection when shared memory piles up in automatic arenas. The collector sees only the few bytes of
 * each segment's object, so on its own it would let the machine run out of memory first.
 */
final class NativeMemoryPressure {
    private static final long LEAST_GROWTH = 256L << 20;

    /** Each block counts this many bytes more than its size, so that many small blocks also start a collection. */
    private static final long OVERHEAD = 1024;

    private static final long CLEANER_NANOS = 2_000_000;

    private static final AtomicLong OUTSTANDING = new AtomicLong();

    /**
     * This counter rises when a free begins and when it ends. It is even and stands still once the cleaner thread has
     * finished.
     */
    private static final AtomicLong FREES = new AtomicLong();

    private static volatile long limit = LEAST_GROWTH;

    private NativeMemoryPressure() {}

    static void collectIfNeeded(long bytes) {
        if (bytes > limit - OUTSTANDING.get()) {
            collect();
        }
    }

    static void allocated(long bytes) {
        OUTSTANDING.addAndGet(bytes + OVERHEAD);
    }

    /** Frees a block. The JDK's cleaner thread calls this method. */
    static void free(long address, long bytes) {
        FREES.incrementAndGet();
        try {
            OwnedBlock.free(address);
            OUTSTANDING.addAndGet(-bytes - OVERHEAD);
        } finally {
            FREES.incrementAndGet();
        }
    }

    /**
     * Collects, and waits until the unreachable blocks are freed. It returns false if there are no blocks that could be
     * freed.
     */
    static synchronized boolean collect() {
        if (OUTSTANDING.get() == 0) {
            return false;
        }
        // The cleaner thread frees blocks in no particular order. So it has finished when it has run this action and
        // then gone quiet.
        CountDownLatch reached = new CountDownLatch(1);
        MemorySegment.NULL.reinterpret(Arena.ofAuto(), _ -> reached.countDown());
        System.gc();
        for (int naps = 0; reached.getCount() > 0 && naps < 500; naps++) {
            Uninterruptible.sleep(CLEANER_NANOS);
        }
        for (long seen = -1; seen != FREES.get() || seen % 2 != 0; Uninterruptible.sleep(CLEANER_NANOS)) {
            seen = FREES.get();
        }
        // A collection takes time in proportion to the live heap, so a larger heap postpones the next one further.
        Runtime heap = Runtime.getRuntime();
        long live = OUTSTANDING.get();
        limit = live + Math.max(LEAST_GROWTH, Math.max(live / 2, heap.totalMemory() - heap.freeMemory()));
        return true;
    }
}
