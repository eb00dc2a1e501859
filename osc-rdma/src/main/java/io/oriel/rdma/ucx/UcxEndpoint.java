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
import io.oriel.transport.WorkerId;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpEndpoint;

/** The endpoint to one peer. The first message or transfer creates its {@code ucp_ep}. */
final class UcxEndpoint implements Endpoint {
    /** UCX would queue any number of messages from a process to itself, so this class sets a limit. */
    private static final int LIMIT_TO_SELF = 64;

    /** This limit keeps a stalled peer from using up the requests that other peers need. */
    private static final int LIMIT_PER_PEER = 64;

    private final WorkerHandle worker;
    private final PendingRequests requests;
    private final WorkerWaiter waiter;
    private final MessageHeader header;
    private final int peer;
    private final boolean toSelf;
    private final byte[] address;

    // The worker's lock protects these fields.
    private @Nullable UcpEndpoint endpoint;
    private long handle;
    private int undelivered;
    private int pending;

    UcxEndpoint(
            WorkerHandle worker,
            PendingRequests requests,
            WorkerWaiter waiter,
            MessageHeader header,
            int peer,
            boolean toSelf,
            byte[] address) {
        this.worker = worker;
        this.requests = requests;
        this.waiter = waiter;
        this.header = header;
        this.peer = peer;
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
            UcxRequest reserved = undelivered < LIMIT_TO_SELF ? reserve() : null;
            if (reserved == null) {
                return false;
            }
            long buffer = reserved.messageBuffer(MessageHeader.BYTES + length);
            header.write(buffer, 0, false);
            UnsafeMemory.copy(from, buffer + MessageHeader.BYTES, length);
            long request = Ucp.send(handle, buffer, MessageHeader.BYTES + (long) length, worker.params.plain());
            requests.track(reserved, Kind.MESSAGE, request);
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
        return worker.failure(peer);
    }

    /** Returns the peer's {@link WorkerId}. */
    int peer() {
        return peer;
    }

    void countPending(int change) {
        pending += change;
    }

    boolean isIdle() {
        return pending == 0;
    }

    /** Notes the delivery of a message that this process has sent to itself through this endpoint. */
    void delivered() {
        undelivered--;
    }

    UcpEndpoint endpoint() {
        if (endpoint == null) {
            endpoint = worker.connect(peer, address);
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
        return pending < LIMIT_PER_PEER ? requests.reserve(this) : null;
    }

    /**
     * Starts a flush that confirms that everything sent to the peer has arrived, if anything was sent and no request
     * is pending. Only a primary worker is sure to answer.
     */
    void confirm() {
        UcxRequest reserved =
                endpoint != null && isIdle() && WorkerId.index(peer) == 0 && failure() == Ucp.OK ? reserve() : null;
        if (reserved != null) {
            requests.track(reserved, Kind.FLUSH, Ucp.flush(handle, worker.params.plain()));
        }
    }
}
