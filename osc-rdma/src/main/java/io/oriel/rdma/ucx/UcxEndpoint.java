package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.MessageHeader;
import io.oriel.rdma.ucx.PendingRequests.Kind;
import io.oriel.rdma.ucx.PendingRequests.UcxRequest;
import io.oriel.transport.Endpoint;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpEndpoint;

/** The endpoint to one peer. The first message or transfer creates its {@code ucp_ep}. */
final class UcxEndpoint implements Endpoint {
    /** UCX would queue any number of messages from a process to itself, so this class sets a limit. */
    private static final int LIMIT_TO_SELF = 64;

    private final UcxWorker worker;
    private final PendingRequests requests;
    private final WorkerWaiter waiter;
    private final MessageHeader header;
    private final int worldRank;
    private final boolean toSelf;
    private final byte[] address;

    // The worker's lock protects these fields.
    private @Nullable UcpEndpoint endpoint;
    private long handle;
    private int undelivered;

    UcxEndpoint(
            UcxWorker worker,
            PendingRequests requests,
            WorkerWaiter waiter,
            MessageHeader header,
            int worldRank,
            boolean toSelf,
            byte[] address) {
        this.worker = worker;
        this.requests = requests;
        this.waiter = waiter;
        this.header = header;
        this.worldRank = worldRank;
        this.toSelf = toSelf;
        this.address = address;
    }

    /** Drops a message to a peer that has exited, as the network would have done a moment earlier. */
    @Override
    public boolean trySend(long from, int length) {
        if (length < 0 || length > Transport.MAX_MESSAGE_BYTES) {
            throw new OrielException(
                    ErrorClass.INTERN, "a message has 0 to " + Transport.MAX_MESSAGE_BYTES + " bytes, not " + length);
        }
        worker.lock.lock();
        try {
            if (worker.isClosed() || failure() != Ucp.OK) {
                return true;
            }
            UcxRequest pending = undelivered < LIMIT_TO_SELF ? reserve() : null;
            if (pending == null) {
                return false;
            }
            long buffer = pending.buffer();
            header.write(buffer, 0, false);
            UnsafeMemory.copy(from, buffer + MessageHeader.BYTES, length);
            long request = Ucp.send(handle, buffer, MessageHeader.BYTES + (long) length, worker.params.plain());
            requests.track(pending, Kind.MESSAGE, request);
            if (toSelf) {
                undelivered++;
                waiter.workIsWaiting();
            }
            return true;
        } finally {
            worker.lock.unlock();
        }
    }

    /** Does nothing, because an arriving message wakes the peer. */
    @Override
    public void wakePeer() {}

    @Override
    public RemoteMemory unpackKey(byte[] key) {
        return new UcxRemoteMemory(worker, requests, this, key);
    }

    /**
     * Never returns DEAD, because a connection breaks in the same way whether its peer exits or dies. The failure
     * detector decides that.
     */
    @Override
    public State state() {
        return failure() == Ucp.OK ? State.RUNNING : State.EXITED;
    }

    // The callers of the remaining methods hold the worker's lock.

    int failure() {
        return worker.failure(worldRank);
    }

    boolean isIdle() {
        return !requests.anyTo(worldRank);
    }

    /** Notes the delivery of a message that this process has sent to itself through this endpoint. */
    void delivered() {
        undelivered--;
    }

    UcpEndpoint endpoint() {
        if (endpoint == null) {
            endpoint = worker.connect(worldRank, address);
            handle = endpoint.getNativeId();
            waiter.workIsWaiting();
        }
        return endpoint;
    }

    /** Returns the {@code ucp_ep_h}. The caller has called {@link #reserve} before. */
    long handle() {
        return handle;
    }

    /** Returns an unused request for an operation to this peer, or null if there is no room. */
    @Nullable
    UcxRequest reserve() {
        worker.checkOpen();
        endpoint();
        return requests.reserve(worldRank, handle);
    }

    /**
     * Starts a flush that confirms that everything sent to the peer has arrived, if anything was sent. No request may
     * be pending.
     */
    void confirm() {
        UcxRequest pending = endpoint != null && failure() == Ucp.OK ? reserve() : null;
        if (pending != null) {
            requests.track(pending, Kind.FLUSH, Ucp.flush(handle, worker.params.plain()));
        }
    }
}
