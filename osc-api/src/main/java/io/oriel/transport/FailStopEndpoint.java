package io.oriel.transport;

import java.util.function.Consumer;

/**
 * An endpoint that fails the job when its transport throws. All protocols between two processes share one ordered
 * stream of messages, so none of them can go on once a message may be missing from it.
 */
record FailStopEndpoint(Endpoint endpoint, Consumer<Throwable> onFailure) implements Endpoint {
    @Override
    public boolean trySend(long address, int length) {
        try {
            return endpoint.trySend(address, length);
        } catch (RuntimeException | Error e) {
            onFailure.accept(e);
            throw e;
        }
    }

    @Override
    public void wakePeer() {
        try {
            endpoint.wakePeer();
        } catch (OutOfMemoryError _) {
            // The JDK may allocate for the system call. The peer wakes at its next tick all the same.
        } catch (RuntimeException e) {
            onFailure.accept(e);
            throw e;
        }
    }

    @Override
    public void wakePeerIfIdle() {
        try {
            endpoint.wakePeerIfIdle();
        } catch (RuntimeException e) {
            onFailure.accept(e);
            throw e;
        }
    }

    @Override
    public State state() {
        try {
            return endpoint.state();
        } catch (RuntimeException e) {
            onFailure.accept(e);
            throw e;
        }
    }

    /** A key that cannot be unpacked loses no message, so the caller decides whether the job fails. */
    @Override
    public RemoteMemory unpackKey(byte[] key) {
        return endpoint.unpackKey(key);
    }
}
