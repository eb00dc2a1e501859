package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.MessageHeader;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A ring of posted tag receives. The transport uses tagged messages because UCX matches them in each sender's order,
 * which it does not promise for active messages, and because they need no callback. Callers hold the worker's lock.
 */
final class PostedReceives {
    static final int SLOT_BYTES = MessageHeader.BYTES + Transport.MAX_MESSAGE_BYTES;

    /** Takes the place of a length if the oldest receive has no message yet. */
    static final int EMPTY = -1;

    private static final int SLOTS = 32;

    private final WorkerHandle worker;
    private final MemorySegment slots = Arena.ofAuto().allocate((long) SLOTS * SLOT_BYTES, Long.BYTES);
    private final long[] requests = new long[SLOTS];
    private int oldest;

    PostedReceives(WorkerHandle worker) {
        this.worker = worker;
        for (int slot = 0; slot < SLOTS; slot++) {
            next();
        }
    }

    /**
     * Returns the length of the oldest message with its header, or {@link #EMPTY}, or 0 if the message was cut off or
     * too long.
     */
    int peek() {
        int status = Ucp.testReceive(requests[oldest], worker.params.received());
        if (status == Ucp.IN_PROGRESS) {
            return EMPTY;
        }
        return status == Ucp.OK ? (int) worker.params.receivedLength() : 0;
    }

    /** Returns the address of the oldest message, which is valid until {@link #next}. */
    long address() {
        return slots.address() + (long) oldest * SLOT_BYTES;
    }

    /** Posts the oldest message's buffer again. */
    void next() {
        long request = Ucp.receive(worker.handle(), address(), SLOT_BYTES, worker.params.receive());
        if (request <= 0) {
            throw new OrielException(ErrorClass.INTERN, "UCX cannot post a receive: " + Ucp.describe((int) request));
        }
        Ucp.free(requests[oldest]);
        requests[oldest] = request;
        oldest = (oldest + 1) % SLOTS;
    }

    /** Drops the messages that have arrived. */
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
