package io.oriel.sm;

import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Copies between two processes with the kernel's cross-memory attach.
 *
 * <p>The kernel uses a string instruction that AMD's cores run five times slower if the destination is just ahead of
 * the source, counted within a page. That is the usual case for a put, because {@code malloc} starts large blocks 16
 * bytes into a page. Such a copy goes through a bounce buffer with a better alignment.
 */
final class CrossMemoryAttach {
    private static final long PAGE_BYTES = 4096;
    private static final long ALIASED_BYTES = 32;
    private static final long BOUNCE_BYTES = 256 << 10;

    /** The bounce buffers that no copy is using. There are as many as copies have ever run at once. */
    private static final Deque<MemorySegment> SPARE = new ArrayDeque<>();

    private CrossMemoryAttach() {}

    /** Copies some of the bytes, and returns how many, or a negated error number. */
    static long copy(boolean write, int pid, long local, long remote, long bytes) {
        long ahead = (write ? remote - local : local - remote) & (PAGE_BYTES - 1);
        if (ahead == 0 || ahead >= ALIASED_BYTES) {
            return Syscalls.processVmCopy(write, pid, local, remote, bytes);
        }
        MemorySegment buffer = acquireBounceBuffer();
        long bounce = buffer.address() + (remote & (PAGE_BYTES - 1));
        long chunk = Math.min(bytes, BOUNCE_BYTES);
        if (write) {
            UnsafeMemory.copy(local, bounce, chunk);
        }
        long copied = Syscalls.processVmCopy(write, pid, bounce, remote, chunk);
        if (!write && copied > 0) {
            UnsafeMemory.copy(bounce, local, copied);
        }
        releaseBounceBuffer(buffer);
        return copied;
    }

    private static synchronized MemorySegment acquireBounceBuffer() {
        return SPARE.isEmpty() ? Arena.global().allocate(BOUNCE_BYTES + PAGE_BYTES, PAGE_BYTES) : SPARE.pop();
    }

    private static synchronized void releaseBounceBuffer(MemorySegment buffer) {
        SPARE.push(buffer);
    }
}
