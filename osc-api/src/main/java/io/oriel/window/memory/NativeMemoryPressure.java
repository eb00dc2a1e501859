package io.oriel.window.memory;

import io.oriel.transport.Uninterruptible;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Starts a garbage collection when shareable memory in automatic arenas piles up. The collector sees only the few bytes
 * of each segment's object, and on its own would let the machine run out first.
 */
final class NativeMemoryPressure {
    private static final long LEAST_GROWTH = 256L << 20;

    /** What a block costs beside its bytes, so that many small ones count too. */
    private static final long OVERHEAD = 1024;

    private static final long CLEANER_NANOS = 2_000_000;

    private static final AtomicLong OUTSTANDING = new AtomicLong();

    /** Counts up as each free begins and ends; it stands still, and is even, once the cleaner thread is through. */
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

    /** Frees a block, on the cleaner thread. */
    static void free(long address, long bytes) {
        FREES.incrementAndGet();
        try {
            SharedMemory.free(address, bytes);
            OUTSTANDING.addAndGet(-bytes - OVERHEAD);
        } finally {
            FREES.incrementAndGet();
        }
    }

    /** Collects, and waits until the unreachable blocks are freed. Returns false if there was nothing to try. */
    static synchronized boolean collect() {
        if (OUTSTANDING.get() == 0) {
            return false;
        }
        // The cleaner thread frees blocks in no set order, so it is through when it has got to this one and gone quiet.
        CountDownLatch reached = new CountDownLatch(1);
        MemorySegment.NULL.reinterpret(Arena.ofAuto(), _ -> reached.countDown());
        System.gc();
        for (int naps = 0; reached.getCount() > 0 && naps < 500; naps++) {
            Uninterruptible.sleep(CLEANER_NANOS);
        }
        for (long seen = -1; seen != FREES.get() || seen % 2 != 0; Uninterruptible.sleep(CLEANER_NANOS)) {
            seen = FREES.get();
        }
        // A collection costs in proportion to the live heap, so the next may be that much further off.
        Runtime heap = Runtime.getRuntime();
        long live = OUTSTANDING.get();
        limit = live + Math.max(LEAST_GROWTH, Math.max(live / 2, heap.totalMemory() - heap.freeMemory()));
        return true;
    }
}
