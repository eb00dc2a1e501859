package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.Libc;
import io.oriel.memory.UnsafeMemory;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The memory of this process that local peers can map. It is one anonymous file, which peers open through
 * {@code /proc}, and which vanishes with the last process that has it open. Any thread may call this class.
 *
 * <p>The file is mapped in chunks that double in size and are never unmapped. The number of descriptors and mappings
 * therefore stays small however many windows are created and freed, and no stale address can crash a JVM. Freed pages
 * go back to the system, and free memory is always zero. The process holds a lock on the file, by which its peers see
 * that it is alive.
 */
final class SharedHeap {
    /** Blocks are multiples of this size, so that no two share a cache line. */
    private static final long GRANULE = 64;

    /** This is a multiple of every page size. */
    private static final long PAGE = 64 << 10;

    private static final long FIRST_CHUNK = 64L << 20;
    private static final long SMALLEST_HOLE = 2 * PAGE;

    /**
     * Pages are committed in steps of this size. The free memory is checked before each step, because other ranks
     * allocate meanwhile.
     */
    private static final long COMMIT_STEP = 32L << 20;

    private static final long LARGEST_BLOCK = 1L << 46;

    private static @Nullable SharedHeap instance;

    private record Chunk(long address, long fileOffset, long bytes) {
        long fileOffsetOf(long inside) {
            return fileOffset + inside - address;
        }
    }

    private final int file;
    private final NavigableMap<Long, Chunk> chunks = new TreeMap<>();
    private final FreeList free = new FreeList();
    private long fileBytes;
    private long committedUnchecked;

    private SharedHeap() {
        file = (int) check(Syscalls.createMemoryFile("oriel"), "cannot create a memory file");
        if (!Syscalls.tryLock(file, true)) {
            throw new OrielException(ErrorClass.OTHER, "cannot lock this process's memory file");
        }
    }

    static synchronized SharedHeap get() {
        if (instance == null) {
            instance = new SharedHeap();
        }
        return instance;
    }

    int file() {
        return file;
    }

    synchronized long allocate(long bytes, long alignment) {
        if (bytes > LARGEST_BLOCK || alignment > LARGEST_BLOCK) {
            throw new OrielException(
                    ErrorClass.NO_MEM, "cannot allocate " + bytes + " bytes: the limit is " + LARGEST_BLOCK);
        }
        long size = blockSize(bytes);
        long aligned = Math.max(alignment, size >= SMALLEST_HOLE ? PAGE : GRANULE);
        if (size >= COMMIT_STEP) {
            MemoryLimits.require(size);
        }
        long address = free.allocate(size, aligned);
        if (address == 0) {
            grow(size + aligned);
            address = free.allocate(size, aligned);
        }
        try {
            commit(chunkAt(address).fileOffsetOf(address), size);
        } catch (OrielException e) {
            // Zeroing would touch the pages that could not be committed.
            Syscalls.punchHole(file, chunkAt(address).fileOffsetOf(address), size);
            free.free(address, size);
            throw e;
        }
        return address;
    }

    synchronized void free(long address, long bytes) {
        long size = blockSize(bytes);
        discard(address, size);
        free.free(address, size);
    }

    /** Makes an allocated range as it was when it was allocated. */
    synchronized void renew(long address, long bytes) {
        discard(address, bytes);
        commit(chunkAt(address).fileOffsetOf(address), bytes);
    }

    /** Zeroes a range. If the range is large, its whole pages go back to the system. */
    static void discard(long address, long bytes) {
        long first = FreeList.alignUp(address, PAGE);
        long last = (address + bytes) & -PAGE;
        if (bytes < SMALLEST_HOLE || Syscalls.removePages(first, last - first) < 0) {
            UnsafeMemory.zero(address, bytes);
        } else {
            UnsafeMemory.zero(address, first - address);
            UnsafeMemory.zero(last, address + bytes - last);
        }
    }

    /** Returns where a range lies in the file, or null if it is not this heap's memory. */
    synchronized @Nullable HeapOffset locate(long address, long bytes) {
        var entry = chunks.floorEntry(address);
        if (entry == null) {
            return null;
        }
        Chunk chunk = entry.getValue();
        long offset = address - chunk.address();
        return offset < chunk.bytes() && bytes <= chunk.bytes() - offset
                ? new HeapOffset(chunk.fileOffset(), chunk.bytes(), offset)
                : null;
    }

    private static long blockSize(long bytes) {
        return FreeList.alignUp(Math.max(bytes, 1), GRANULE);
    }

    private Chunk chunkAt(long address) {
        return Objects.requireNonNull(chunks.floorEntry(address)).getValue();
    }

    private void grow(long atLeast) {
        long bytes = FreeList.alignUp(Math.max(atLeast + GRANULE, Math.max(FIRST_CHUNK, fileBytes)), PAGE);
        check(Syscalls.resize(file, fileBytes + bytes), "cannot grow the memory file");
        long address = check(Syscalls.map(file, fileBytes, bytes), "cannot map more of the memory file");
        chunks.put(address, new Chunk(address, fileBytes, bytes));
        fileBytes += bytes;
        // The last granule is not used, or free ranges would merge across chunks that happen to be adjacent.
        free.free(address, bytes - GRANULE);
    }

    private void commit(long offset, long bytes) {
        for (long done = 0; done < bytes; done += COMMIT_STEP) {
            long step = Math.min(COMMIT_STEP, bytes - done);
            committedUnchecked += step;
            if (committedUnchecked >= COMMIT_STEP) {
                MemoryLimits.require(bytes - done);
                committedUnchecked = 0;
            }
            check(Syscalls.commit(file, offset + done, step), "cannot get pages for the memory file");
        }
    }

    static long check(long result, String failure) {
        if (result < 0) {
            throw new OrielException(ErrorClass.NO_MEM, failure + ": " + Libc.describe(result));
        }
        return result;
    }
}
