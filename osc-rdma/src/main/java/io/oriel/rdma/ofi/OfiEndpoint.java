package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import java.nio.ByteBuffer;

/** The way to one process. The provider connects on first use, and refuses everything until it has. */
final class OfiEndpoint implements Endpoint {
    private static final int KEY_BYTES = 2 * Long.BYTES;

    /**
     * Up to here the data, and the request to confirm it, share one message. Beyond, messages cost a system call and two
     * copies for each part, while a read or write costs one call and a reply whatever its size.
     */
    private static final long DIRECT_BYTES = Transport.MAX_MESSAGE_BYTES;

    private final OfiTransport backend;
    private final DomainLock lock;
    private final TxQueue outbox;
    private final CqWaiter sleeper;
    private final OfiPeer peer;

    OfiEndpoint(OfiTransport backend, DomainLock lock, TxQueue outbox, CqWaiter sleeper, OfiPeer peer) {
        this.backend = backend;
        this.lock = lock;
        this.outbox = outbox;
        this.sleeper = sleeper;
        this.peer = peer;
    }

    OfiPeer peer() {
        return peer;
    }

    /** Returns what {@link #open} takes. */
    static byte[] key(long base, long key) {
        return ByteBuffer.allocate(KEY_BYTES).putLong(base).putLong(key).array();
    }

    /** Drops what nobody is left to read, and throws PROC_FAILED once a message that matters has been lost. */
    @Override
    public boolean trySend(long address, int length) {
        if (length < 0 || length > Transport.MAX_MESSAGE_BYTES) {
            throw new IllegalArgumentException("no message has " + length + " bytes");
        }
        lock.lock();
        try {
            if (backend.isClosed() || backend.hasClosed(peer.process)) {
                return true;
            }
            if (peer.loss == null) {
                boolean sent = outbox.send(peer, address, length);
                sleeper.checkLanes();
                return sent;
            }
            if (backend.hasLeft()) {
                return true;
            }
            throw new OrielException(
                    ErrorClass.PROC_FAILED, "the connection to rank " + peer.process + " broke: " + peer.loss);
        } finally {
            lock.unlock();
        }
    }

    /** An arrival wakes the other process by itself. */
    @Override
    public void wake() {}

    @Override
    public RemoteMemory open(byte[] key) {
        if (key.length != KEY_BYTES) {
            throw new OrielException(
                    ErrorClass.INTERN,
                    "rank %d sent a key of %d bytes, not %d".formatted(peer.process, key.length, KEY_BYTES));
        }
        ByteBuffer parts = ByteBuffer.wrap(key);
        return new Remote(parts.getLong(0), parts.getLong(Long.BYTES));
    }

    /** Never DEAD: to a provider, a process that has died looks like a cut cable or a refused key. */
    @Override
    public State state() {
        return backend.hasClosed(peer.process) ? State.EXITED : State.RUNNING;
    }

    private void checkOpen() {
        if (backend.isClosed()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
        if (backend.hasClosed(peer.process)) {
            throw new OrielException(ErrorClass.PROC_FAILED, "rank " + peer.process + " has closed the job");
        }
    }

    private final class Remote implements RemoteMemory {
        private final long base;
        private final long key;

        Remote(long base, long key) {
            this.base = base;
            this.key = key;
        }

        @Override
        public long mappedAddress() {
            return 0;
        }

        @Override
        public long directBytes() {
            return DIRECT_BYTES;
        }

        @Override
        public boolean tryWrite(long from, long offset, long bytes, Completion completion) {
            return transfer(true, from, offset, bytes, completion);
        }

        @Override
        public boolean tryRead(long to, long offset, long bytes, Completion completion) {
            return transfer(false, to, offset, bytes, completion);
        }

        @Override
        public boolean tryAtomic(
                AtomicCapabilities.Operation operation,
                int width,
                long offset,
                int words,
                long operands,
                long results,
                Completion completion) {
            if (words < 1 || words > backend.atomics().maxWords(operation, width)) {
                throw new IllegalArgumentException(
                        "the provider has no " + operation + " of " + words + " words of " + width + " bytes");
            }
            OrielException failure;
            lock.lock();
            try {
                checkOpen();
                boolean started =
                        outbox.atomic(peer, operation, width, base + offset, key, words, operands, results, completion);
                sleeper.checkLanes();
                return started;
            } catch (OrielException e) {
                failure = e;
            } finally {
                lock.unlock();
            }
            completion.completed(failure);
            return true;
        }

        private boolean transfer(boolean write, long local, long offset, long bytes, Completion completion) {
            if (bytes == 0) {
                completion.completed(null);
                return true;
            }
            OrielException failure;
            lock.lock();
            try {
                checkOpen();
                boolean started = outbox.transfer(peer, write, local, base + offset, key, bytes, completion);
                sleeper.disturb();
                return started;
            } catch (OrielException e) {
                failure = e;
            } finally {
                lock.unlock();
            }
            completion.completed(failure);
            return true;
        }
    }
}
