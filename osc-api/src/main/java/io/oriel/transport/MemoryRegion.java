package io.oriel.transport;

/** A range of this process's memory that is registered with a transport. */
public interface MemoryRegion extends AutoCloseable {
    /** Stands for memory that is not registered. */
    MemoryRegion NONE = () -> new byte[0];

    /** Returns the packed key, which a peer passes to {@link Endpoint#unpackKey}. It is empty if peers have no access. */
    byte[] remoteKey();

    /** Returns the handle by which the transport's library knows the region as a local buffer, or 0. */
    default long descriptor() {
        return 0;
    }

    @Override
    default void close() {}
}
