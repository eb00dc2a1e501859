package io.oriel.sm;

import io.oriel.transport.SharedMemoryAllocator;

/** Allocates memory from the {@link SharedHeap}. */
public final class SmAllocator implements SharedMemoryAllocator {
    @Override
    public long allocate(long bytes, long alignment) {
        return SharedHeap.get().allocate(bytes, alignment);
    }

    @Override
    public void free(long address, long bytes) {
        SharedHeap.get().free(address, bytes);
    }
}
