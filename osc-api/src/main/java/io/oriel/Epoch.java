package io.oriel;

/**
 * The way to end an epoch or give up a mutex from try-with-resources. Closing it is the same as the call that matches
 * the one that returned it, so do one or the other, once.
 */
public interface Epoch extends AutoCloseable {
    @Override
    void close();
}
