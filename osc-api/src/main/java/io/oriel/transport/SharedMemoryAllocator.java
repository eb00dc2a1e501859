package io.oriel.transport;

import io.oriel.error.OrielException;

/** The process's source of memory that other ranks on its node can map. Found as a service; any thread may call it. */
public interface SharedMemoryAllocator {
    /**
     * Returns the address of zeroed memory that is there when touched. An empty block has an address of its own too.
     *
     * @param alignment a power of two
     * @throws OrielException NO_MEM
     */
    long allocate(long bytes, long alignment);

    /** Takes back a block, given the size that it was allocated with. */
    void free(long address, long bytes);
}
