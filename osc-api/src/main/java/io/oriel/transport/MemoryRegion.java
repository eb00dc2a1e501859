package io.oriel.transport;

/** A range of this process's memory that is registered with a transport, so that peers can access it. */
public interface MemoryRegion extends AutoCloseable {
    /** Returns the packed key, which a peer passes to {@link Endpoint#unpackKey}. */
    byte[] remoteKey();

    @Override
    void close();
}
