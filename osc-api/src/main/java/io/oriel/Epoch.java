package io.oriel;

/**
 * An open epoch or a held mutex, for use in try-with-resources. Closing it is the same as making the matching call,
 * such as {@code unlock} after {@code lock}. Do one or the other, and only once.
 */
public interface Epoch extends AutoCloseable {
    @Override
    void close();
}
