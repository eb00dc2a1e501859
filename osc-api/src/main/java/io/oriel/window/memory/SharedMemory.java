package io.oriel.window.memory;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.OwnedBlock;
import io.oriel.transport.SharedMemoryAllocator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Iterator;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Allocates memory that the other ranks of this node can map, as {@code MPI_Alloc_mem} does. Any thread may call it.
 */
public final class SharedMemory {
    private static final long DEFAULT_ALIGNMENT = 64;

    private static final Class<?> COLLECTED_SCOPE = Arena.ofAuto().scope().getClass();

    /**
     * The allocator is found on first use, so that its absence fails a call and not the initialisation of this class.
     */
    private static volatile @Nullable SharedMemoryAllocator allocator;

    private SharedMemory() {}

    /** Returns the address of a zeroed block, which the caller passes to {@link OwnedBlock#free}. */
    public static long allocate(long bytes, long alignment) {
        try {
            return OwnedBlock.allocate(allocator(), bytes, alignment);
        } catch (OrielException e) {
            if (e.errorClass() != ErrorClass.NO_MEM || !NativeMemoryPressure.collect()) {
                throw e;
            }
            return OwnedBlock.allocate(allocator(), bytes, alignment);
        }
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

        if (collected) {
            NativeMemoryPressure.collectIfNeeded(bytes);
        }
        long address = allocate(bytes, DEFAULT_ALIGNMENT);
        if (collected) {
            NativeMemoryPressure.allocated(bytes);
        }
        try {
            return MemorySegment.ofAddress(address).reinterpret(bytes, arena, _ -> {
                if (collected) {
                    NativeMemoryPressure.free(address, bytes);
                } else {
                    OwnedBlock.free(address);
                }
            });
        } catch (IllegalStateException | WrongThreadException e) {
            OwnedBlock.free(address);
            throw new OrielException(ErrorClass.ARG, "the arena is closed, or confined to another thread", e);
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
                        ErrorClass.OTHER, "there is no shared-memory transport: add oriel-osc-sm to the path");
            }
            found = installed.next();
            allocator = found;
        }
        return found;
    }
}
