package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.WorkerLock;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import java.nio.ByteBuffer;

/** The endpoint to one peer. The provider connects on first use, and refuses every operation until it has connected. */
record OfiEndpoint(OfiWorker worker, WorkerLock lock, TxQueue txQueue, CqWaiter waiter, OfiPeer peer)
        implements Endpoint {
    private static final int KEY_BYTES = 2 * Long.BYTES;

    /** Returns a packed remote key, as {@link #unpackKey} takes it. */
    static byte[] key(long base, long key) {
        return ByteBuffer.allocate(KEY_BYTES).putLong(base).putLong(key).array();
    }

    /**
     * Drops a message to a peer that has closed, and throws PROC_FAILED once a message to a running peer has been lost.
     */
    @Override
    public boolean trySend(long address, int length) {
        lock.lock();
        try {
            if (worker.isClosed() || worker.hasClosed(peer.worldRank())) {
                return true;
            }
            if (peer.failure == null) {
                return txQueue.send(peer, address, length);
            }
            if (worker.isFinalized()) {
                return true;
            }
            throw new OrielException(
                    ErrorClass.PROC_FAILED, "the connection to rank " + peer.worldRank() + " broke: " + peer.failure);
        } finally {
            lock.unlock();
        }
    }

    /** Does nothing, because an arriving message wakes the peer. */
    @Override
    public void wakePeer() {}

    @Override
    public RemoteMemory unpackKey(byte[] key) {
        if (key.length != KEY_BYTES) {
            throw new OrielException(
                    ErrorClass.INTERN,
                    "rank %d sent a key of %d bytes, not %d".formatted(peer.worldRank(), key.length, KEY_BYTES));
        }
        ByteBuffer parts = ByteBuffer.wrap(key);
        return new OfiRemoteMemory(parts.getLong(0), parts.getLong(Long.BYTES));
    }

    /** Never returns DEAD, because a provider cannot tell a dead process from a cut cable or a refused key. */
    @Override
    public State state() {
        return worker.hasClosed(peer.worldRank()) ? State.EXITED : State.RUNNING;
    }

    private void checkOpen() {
        if (worker.isClosed()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
        if (worker.hasClosed(peer.worldRank())) {
            throw new OrielException(ErrorClass.PROC_FAILED, "rank " + peer.worldRank() + " has closed the job");
        }
    }

    private final class OfiRemoteMemory implements RemoteMemory {
        private final long base;
        private final long key;

        OfiRemoteMemory(long base, long key) {
            this.base = base;
            this.key = key;
        }

        @Override
        public long mappedAddress() {
            return 0;
        }

        @Override
        public boolean allowsRma() {
            return worker.allowsRma();
        }

        @Override
        public boolean tryWrite(MemoryRegion local, long from, long offset, long bytes, Completion completion) {
            return transfer(true, local, from, offset, bytes, completion);
        }

        @Override
        public boolean tryRead(MemoryRegion local, long to, long offset, long bytes, Completion completion) {
            return transfer(false, local, to, offset, bytes, completion);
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
            if (words < 1 || words > worker.atomics().maxWords(operation, width)) {
                throw new IllegalArgumentException(
                        "the provider has no " + operation + " of " + words + " words of " + width + " bytes");
            }
            OrielException failure;
            lock.lock();
            try {
                checkOpen();
                return txQueue.atomic(peer, operation, width, base + offset, key, words, operands, results, completion);

            } catch (OrielException e) {
                failure = e;
            } finally {
                lock.unlock();
            }
            completion.completed(failure);
            return true;
        }

        private boolean transfer(
                boolean write, MemoryRegion region, long local, long offset, long bytes, Completion completion) {
            if (bytes == 0) {
                completion.completed(null);
                return true;
            }
            OrielException failure;
            lock.lock();
            try {
                checkOpen();
                boolean started = txQueue.transfer(
                        peer, write, region.descriptor(), local, base + offset, key, bytes, completion);
                waiter.rearm();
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
