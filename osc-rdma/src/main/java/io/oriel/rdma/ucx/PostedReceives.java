package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.MessageHeader;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A ring of posted receives. UCX matches each sender's tagged messages in order, which it does not promise for active
 * messages, and calls nothing back for them. Callers hold the worker's lock.
 */
final class PostedReceives {
    static final int SLOT_BYTES = MessageHeader.BYTES + Transport.MAX_MESSAGE_BYTES;

    /** In place of a length: the oldest receive is still waiting. */
    static final int EMPTY = -1;

    private static final int SLOTS = 32;

    private final UcxWorker worker;
    private final MemorySegment slots = Arena.ofAuto().allocate((long) SLOTS * SLOT_BYTES, Long.BYTES);
    private final long[] requests = new long[SLOTS];
    private int oldest;

    PostedReceives(UcxWorker worker) {
        this.worker = worker;
        for (int slot = 0; slot < SLOTS; slot++) {
            next();
        }
    }

    /** Returns the length of the oldest message with its envelope, {@link #EMPTY}, or 0 if it was cut or too long. */
    int peek() {
        int status = Ucp.testReceive(requests[oldest], worker.params.received());
        if (status == Ucp.IN_PROGRESS) {
            return EMPTY;
        }
        return status == Ucp.OK ? (int) worker.params.receivedLength() : 0;
    }

    /** Returns where the oldest message is, until {@link #next}. */
    long address() {
        return slots.address() + (long) oldest * SLOT_BYTES;
    }

    /** Gives the oldest message's slot back to UCX. */
    void next() {
        long request = Ucp.receive(worker.handle(), address(), SLOT_BYTES, worker.params.receive());
        if (request <= 0) {
            throw new OrielException(ErrorClass.INTERN, "UCX cannot post a receive: " + Ucp.describe((int) request));
        }
        Ucp.free(requests[oldest]);
        requests[oldest] = request;
        oldest = (oldest + 1) % SLOTS;
    }

    /** Drops what has arrived. */
    void discard() {
        while (peek() != EMPTY) {
            next();
        }
    }

    void close() {
        for (long request : requests) {
            Ucp.cancel(worker.handle(), request);
            Ucp.free(request);
        }
    }
}
