package io.oriel.window.memory;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.SharedMemoryAllocator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Iterator;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Memory that the ranks of a node can map. Any thread may call it. */
public final class SharedMemory {
    private static final long DEFAULT_ALIGNMENT = 64;

    /**
     * Blocks from this size on start in the middle of a page. The kernel's copy is slow between a page's start and the
     * place just after it where {@code malloc} starts large blocks, and so most direct buffers.
     */
    private static final long STAGGERED_BYTES = 16 << 10;

    private static final long PAGE_BYTES = 4096;
    private static final Class<?> COLLECTED_SCOPE = Arena.ofAuto().scope().getClass();

    /** Found on first use, so that its absence is an error of the call and not of this class. */
    private static volatile @Nullable SharedMemoryAllocator allocator;

    private SharedMemory() {}

    /** Returns the address of a zeroed block, which the caller frees. */
    public static long allocate(long bytes, long alignment) {
        try {
            return allocator().allocate(bytes, alignment);
        } catch (OrielException e) {
            if (e.errorClass() != ErrorClass.NO_MEM || !NativeMemoryPressure.collect()) {
                throw e;
            }
            return allocator().allocate(bytes, alignment);
        }
    }

    public static void free(long address, long bytes) {
        allocator().free(address, bytes);
    }

    /** Returns a zeroed segment that is freed with its arena. */
    public static MemorySegment allocate(long bytes, @Nullable Arena arena) {
        if (bytes < 0) {
            throw new OrielException(ErrorClass.SIZE, "cannot allocate " + bytes + " bytes: the size is negative");
        }
        if (arena == null) {
            throw new OrielException(ErrorClass.ARG, "the arena is null");
        }
        boolean collected = arena.scope().getClass() == COLLECTED_SCOPE;
        long stagger = bytes >= STAGGERED_BYTES && bytes <= Long.MAX_VALUE - PAGE_BYTES ? PAGE_BYTES / 2 : 0;
        long taken = stagger + bytes;
        if (collected) {
            NativeMemoryPressure.collectIfNeeded(taken);
        }
        long address = stagger == 0 ? allocate(bytes, DEFAULT_ALIGNMENT) : allocatePadded(bytes, taken);
        if (collected) {
            NativeMemoryPressure.allocated(taken);
        }
        try {
            return MemorySegment.ofAddress(address + stagger).reinterpret(bytes, arena, _ -> {
                if (collected) {
                    NativeMemoryPressure.free(address, taken);
                } else {
                    free(address, taken);
                }
            });
        } catch (IllegalStateException | WrongThreadException e) {
            free(address, taken);
            throw new OrielException(ErrorClass.ARG, "the arena is closed, or confined to another thread", e);
        }
    }

    private static long allocatePadded(long bytes, long taken) {
        try {
            return allocate(taken, PAGE_BYTES);
        } catch (OrielException e) {
            throw new OrielException(e.errorClass(), "no room for " + bytes + " bytes with padding: " + e.reason(), e);
        }
    }

    private static SharedMemoryAllocator allocator() {
        SharedMemoryAllocator found = allocator;
        if (found == null) {
            Iterator<SharedMemoryAllocator> installed = ServiceLoader.load(
                            SharedMemoryAllocator.class, SharedMemory.class.getClassLoader())
                    .iterator();
            if (!installed.hasNext()) {
                throw new OrielException(
                        ErrorClass.OTHER, "there is no shareable memory: add oriel-osc-sm to the path");
            }
            found = installed.next();
            allocator = found;
        }
        return found;
    }
}
