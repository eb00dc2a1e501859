package io.oriel.backend;

/** Local memory that other processes can reach. */
public interface Exposure extends AutoCloseable {
    /** Returns what another process passes to {@link Link#open}. */
    byte[] key();

    @Override
    void close();
}
