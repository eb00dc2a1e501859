package io.oriel.transport;

import io.oriel.error.OrielException;

/** Allocates memory that the other ranks of this node can map. It is found as a service, and any thread may call it. */
public interface SharedMemoryAllocator {
    /**
     * Returns the address of zeroed memory whose pages are committed, so that touching it cannot fail. Even an empty
     * block has an address of its own.
     *
     * @param alignment a power of two
     * @throws OrielException NO_MEM if there is too little memory
     */
    long allocate(long bytes, long alignment);

    /** Frees a block, given the size that it was allocated with. */
    void free(long address, long bytes);
}
