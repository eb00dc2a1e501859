package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.RemoteMemory.Completion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The operations that UCX has yet to complete. Their requests are polled, so that no Java code runs inside UCX. Callers
 * hold the worker's lock, except where a method says otherwise.
 */
final class PendingRequests {
    private static final int LIMIT = 1024;

    /** A request starts with a buffer of this size, and gets a full one with its first longer message. */
    private static final int SHORT_BUFFER_BYTES = 2048;

    enum Kind {
        MESSAGE,
        /** The request of a write completes when the source buffer is free. A flush then follows. */
        WRITE,
        FLUSH,
        READ,
        ATOMIC
    }

    /** The state of one operation. */
    static final class UcxRequest {
        private MemorySegment buffer = Arena.ofAuto().allocate(SHORT_BUFFER_BYTES, Long.BYTES);
        private Kind kind = Kind.MESSAGE;
        private UcxEndpoint endpoint;
        private long request;
        private @Nullable Completion completion;
        private long result;
        private int width;

        private @Nullable UcxRemoteMemory remoteMemory;

        UcxRequest(UcxEndpoint endpoint) {
            this.endpoint = endpoint;
        }

        /** Returns memory for a message. */
        long messageBuffer(int bytes) {
            if (bytes > buffer.byteSize()) {
                buffer = Arena.ofAuto().allocate(PostedReceives.SLOT_BYTES, Long.BYTES);
            }
            return buffer.address();
        }

        /** Returns memory for an atomic's old value followed by its operand. */
        long atomicBuffer() {
            return buffer.address();
        }

        void setCompletion(Completion completion, UcxRemoteMemory remoteMemory) {
            this.completion = completion;
            this.remoteMemory = remoteMemory;
        }

        /** Sets the address to which an atomic's old value is copied. With 0, the value is discarded. */
        void fetchTo(long result, int width) {
            this.result = result;
            this.width = width;
        }
    }

    private final WorkerHandle worker;
    private final WorkerWaiter waiter;

    private final UcxRequest[] inFlight = new UcxRequest[LIMIT];
    private final ArrayDeque<UcxRequest> spare = new ArrayDeque<>();

    /** Only the thread that drives progress uses this queue. */
    private final Queue<Completion> completions = new ArrayDeque<>();

    private int count;

    PendingRequests(WorkerHandle worker, WorkerWaiter waiter) {
        this.worker = worker;
        this.waiter = waiter;
    }

    boolean isEmpty() {
        return count == 0;
    }

    /** Returns an unused request to pass to {@link #track}, or null if there is no room. */
    @Nullable
    UcxRequest reserve(UcxEndpoint endpoint) {
        if (count == LIMIT) {
            return null;
        }
        UcxRequest pending = spare.isEmpty() ? new UcxRequest(endpoint) : spare.pop();

        pending.endpoint = endpoint;
        return pending;
    }

    /** Starts tracking an operation, given the result of the UCX function that started it. */
    void track(UcxRequest pending, Kind kind, long request) {
        pending.kind = kind;
        pending.request = request;
        if (request == Ucp.OK && kind == Kind.MESSAGE) {
            spare.push(pending);
            return;
        }
        if (request == Ucp.OK && kind == Kind.WRITE) {
            flush(pending);
        }
        inFlight[count++] = pending;
        pending.endpoint.countPending(1);
        waiter.workIsWaiting();
    }

    /** Completes the requests that UCX has finished, and returns how many there were. */
    int poll() {
        int before = count;
        count = 0;
        for (int i = 0; i < before; i++) {
            UcxRequest pending = inFlight[i];
            int status = status(pending);
            if (status == Ucp.IN_PROGRESS) {
                inFlight[count++] = pending;
            } else {
                complete(pending, status);
            }
        }
        return before - count;
    }

    /** Fails all pending requests. */
    void failAll() {
        while (count > 0) {
            complete(inFlight[--count], Ucp.CONNECTION_RESET);
        }
    }

    /** Runs the callbacks of the completed requests. The caller does not hold the lock. */
    void runCompletions() {
        for (Completion completion; (completion = completions.poll()) != null; ) {
            completion.completed(null);
        }
    }

    private int status(UcxRequest pending) {
        int status = Ucp.status(pending.request);
        int failure = pending.endpoint.failure();
        if (status == Ucp.OK && pending.kind == Kind.WRITE) {
            if (failure != Ucp.OK) {
                return failure;
            }
            flush(pending);
            status = Ucp.status(pending.request);
        }
        // UCX would wait for ever for the reply of a process that has exited.
        return status == Ucp.IN_PROGRESS && failure != Ucp.OK ? failure : status;
    }

    private void flush(UcxRequest pending) {
        Ucp.free(pending.request);
        pending.kind = Kind.FLUSH;
        pending.request = Ucp.flush(pending.endpoint.handle(), worker.params.plain());
    }

    private void complete(UcxRequest pending, int status) {
        Completion completion = pending.completion;
        if (status != Ucp.OK && completion != null && Ucp.status(pending.request) == Ucp.IN_PROGRESS) {
            worker.noteStuckTransfer();
        }
        Ucp.free(pending.request);
        if (completion == null) {
            if (status != Ucp.OK) {
                // No message may follow one that was lost.
                worker.fail(pending.endpoint.peer(), status);
            }
        } else if (status != Ucp.OK) {
            OrielException failure = failure(pending.endpoint, status);
            completions.add(_ -> completion.completed(failure));
        } else {
            if (pending.kind == Kind.ATOMIC && pending.result != 0) {
                UnsafeMemory.putBits(
                        pending.result, pending.width, UnsafeMemory.getBits(pending.atomicBuffer(), pending.width));
            }
            completions.add(completion);
        }
        if (pending.remoteMemory != null) {
            pending.remoteMemory.transferEnded();
        }
        pending.completion = null;
        pending.remoteMemory = null;
        pending.endpoint.countPending(-1);
        spare.push(pending);
    }

    private OrielException failure(UcxEndpoint endpoint, int status) {
        boolean gone = endpoint.failure() != Ucp.OK || status == Ucp.CONNECTION_RESET;
        return new OrielException(
                gone ? ErrorClass.PROC_FAILED : ErrorClass.OTHER,
                "a transfer with rank " + endpoint.peer() + " failed in UCX: " + Ucp.describe(status));
    }
}
