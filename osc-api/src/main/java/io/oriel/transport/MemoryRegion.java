package io.oriel.transport;

/** Local memory that other processes can reach. */
public interface MemoryRegion extends AutoCloseable {
    /** Returns what another process passes to {@link Endpoint#unpackKey}. */
    byte[] remoteKey();

    @Override
    void close();
}
