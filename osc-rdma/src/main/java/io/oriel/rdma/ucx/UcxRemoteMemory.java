package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ucx.PendingRequests.Kind;
import io.oriel.rdma.ucx.PendingRequests.UcxRequest;
import io.oriel.transport.AtomicCapabilities.Operation;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpRemoteKey;

/**
 * A peer's registered memory. This class checks the range of each access, because a target that emulates RMA checks
 * nothing.
 */
final class UcxRemoteMemory implements RemoteMemory {

    private final WorkerHandle worker;
    private final PendingRequests requests;
    private final UcxEndpoint peer;
    private final byte[] key;
    private final long start;
    private final long size;

    // The worker's lock protects these fields. The first transfer unpacks the key, because unpacking needs an endpoint.
    private @Nullable UcpRemoteKey unpacked;
    private long remoteKey;
    private int transfers;
    private boolean closed;

    UcxRemoteMemory(WorkerHandle worker, PendingRequests requests, UcxEndpoint peer, byte[] key) {
        if (key.length < UcxMemoryRegion.PACKED_KEY
                || (key.length == UcxMemoryRegion.PACKED_KEY) != (UcxMemoryRegion.bytes(key) == 0)) {
            throw new OrielException(ErrorClass.INTERN, "these " + key.length + " bytes are no key of transport ucx");
        }
        this.worker = worker;
        this.requests = requests;
        this.peer = peer;
        this.key = key.clone();
        start = UcxMemoryRegion.address(key);
        size = UcxMemoryRegion.bytes(key);
    }

    @Override
    public long mappedAddress() {
        return 0;
    }

    @Override
    public boolean tryWrite(MemoryRegion local, long from, long offset, long bytes, Completion completion) {
        return tryCopy(Kind.WRITE, local, from, offset, bytes, completion);
    }

    @Override
    public boolean tryRead(MemoryRegion local, long to, long offset, long bytes, Completion completion) {
        return tryCopy(Kind.READ, local, to, offset, bytes, completion);
    }

    /**
     * Starts an atomic. It always fetches, because the reply shows that the integer has been updated, which would
     * otherwise take a flush.
     */
    @Override
    public boolean tryAtomic(
            Operation operation,
            int width,
            long offset,
            int words,
            long operands,
            long results,
            Completion completion) {
        if (words != 1 || !UcxAtomics.offers(operation, width) || (start + offset) % width != 0) {
            throw new OrielException(
                    ErrorClass.INTERN,
                    "UCX has no atomic %s on %d words of %d bytes at offset %d"
                            .formatted(operation, words, width, offset));
        }
        if (completesImmediately(offset, width, completion)) {
            return true;
        }
        worker.lock.lock();
        try {
            UcxRequest pending = reserve(completion);
            if (pending == null) {
                return false;
            }
            long reply = pending.atomicBuffer();
            long operand = reply + Long.BYTES;
            if (operation == Operation.COMPARE_AND_SWAP) {
                // UCX takes the expected value as the operand, and the new value in the reply buffer.
                UnsafeMemory.putBits(reply, width, UnsafeMemory.getBits(operands, width));
                UnsafeMemory.putBits(operand, width, UnsafeMemory.getBits(operands + width, width));
            } else {
                UnsafeMemory.putBits(
                        operand, width, operation == Operation.READ ? 0 : UnsafeMemory.getBits(operands, width));
            }
            pending.fetchTo(results, width);
            long request = peer.failure() != Ucp.OK || peer.isIdle() ? peer.failure() : Ucp.fence(worker.handle());
            if (request == Ucp.OK) {
                long parameters = worker.params.atomic(width, reply);
                int opcode = UcxAtomics.opcode(operation);
                request = Ucp.atomic(peer.handle(), opcode, operand, start + offset, remoteKey, parameters);
            }
            requests.track(pending, Kind.ATOMIC, request);
            return true;
        } finally {
            worker.lock.unlock();
        }
    }

    @Override
    public void close() {
        worker.lock.lock();
        try {
            closed = true;
            releaseUnusedKey();
        } finally {
            worker.lock.unlock();
        }
    }

    /** Notes the end of a transfer to or from this memory. The caller holds the worker's lock. */
    void transferEnded() {
        transfers--;
        releaseUnusedKey();
    }

    private void releaseUnusedKey() {
        // UCX may still hold the transfers of an endpoint that has failed, and with them their key.
        if (closed && transfers == 0 && unpacked != null && peer.failure() == Ucp.OK) {
            worker.release(unpacked);
            unpacked = null;
            remoteKey = 0;
        }
    }

    private boolean tryCopy(
            Kind kind, MemoryRegion region, long local, long offset, long bytes, Completion completion) {
        if (completesImmediately(offset, bytes, completion)) {
            return true;
        }
        worker.lock.lock();
        try {
            UcxRequest pending = reserve(completion);
            if (pending == null) {
                return false;
            }
            long request = peer.failure();
            if (request == Ucp.OK) {
                long parameters = worker.params.transfer(region.descriptor());
                request = kind == Kind.WRITE
                        ? Ucp.put(peer.handle(), local, bytes, start + offset, remoteKey, parameters)
                        : Ucp.get(peer.handle(), local, bytes, start + offset, remoteKey, parameters);
            }
            requests.track(pending, kind, request);
            return true;
        } finally {
            worker.lock.unlock();
        }
    }

    /** Completes a transfer at once if it is out of range or empty, and tells whether it did. */
    private boolean completesImmediately(long offset, long bytes, Completion completion) {
        if (offset < 0 || bytes < 0 || bytes > size - offset) {
            completion.completed(new OrielException(
                    ErrorClass.RMA_RANGE,
                    "%d bytes at offset %d are not within the %d that are exposed".formatted(bytes, offset, size)));
            return true;
        }
        if (bytes == 0) {
            completion.completed(null);
        }
        return bytes == 0;
    }

    private @Nullable UcxRequest reserve(Completion completion) {
        worker.checkOpen();
        if (remoteKey == 0 && peer.failure() == Ucp.OK) {
            unpacked = worker.unpack(peer.endpoint(), key, UcxMemoryRegion.PACKED_KEY);

            remoteKey = unpacked.getNativeId();
        }
        UcxRequest pending = peer.reserve();
        if (pending != null) {
            pending.setCompletion(completion, this);
            transfers++;
        }
        return pending;
    }
}
