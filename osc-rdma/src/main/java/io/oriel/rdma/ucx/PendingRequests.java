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
 * The operations that UCX has yet to finish. They are polled, so that no Java code runs inside UCX. Callers hold the
 * worker's lock, except where a method says otherwise.
 */
final class PendingRequests {
    private static final int LIMIT = 1024;

    /** Keeps a process that has stalled from taking the room of the others. */
    private static final int LIMIT_A_PROCESS = 64;

    enum Kind {
        MESSAGE,
        /** Its request ends when the source is free, and a flush follows. */
        WRITE,
        FLUSH,
        READ,
        ATOMIC
    }

    /** One operation. */
    static final class Flight {
        private final MemorySegment buffer = Arena.ofAuto().allocate(PostedReceives.SLOT_BYTES, Long.BYTES);
        private Kind kind = Kind.MESSAGE;
        private int process;
        private long endpoint;
        private long request;
        private @Nullable Completion completion;
        private long result;
        private int width;

        private @Nullable UcxRemoteMemory region;

        /** Returns room for a message; or for an atomic's old value, and in the next word its operand. */
        long buffer() {
            return buffer.address();
        }

        void reportTo(Completion completion, UcxRemoteMemory region) {
            this.completion = completion;
            this.region = region;
        }

        /** Says where an atomic's old value goes; 0 for nowhere. */
        void fetchTo(long result, int width) {
            this.result = result;
            this.width = width;
        }
    }

    private final UcxWorker worker;
    private final WorkerWaiter sleeper;
    private final int[] byProcess;
    private final Flight[] flying = new Flight[LIMIT];
    private final ArrayDeque<Flight> spare = new ArrayDeque<>();

    /** Belongs to the thread that drives progress. */
    private final Queue<Completion> ended = new ArrayDeque<>();

    private int count;

    PendingRequests(UcxWorker worker, WorkerWaiter sleeper, int processes) {
        this.worker = worker;
        this.sleeper = sleeper;
        byProcess = new int[processes];
    }

    boolean isEmpty() {
        return count == 0;
    }

    boolean anyTo(int process) {
        return byProcess[process] > 0;
    }

    /** Returns a flight to {@link #launch}, or null if there is no room. */
    @Nullable
    Flight reserve(int process, long endpoint) {
        if (count == LIMIT || byProcess[process] == LIMIT_A_PROCESS) {
            return null;
        }
        Flight flight = spare.isEmpty() ? new Flight() : spare.pop();
        flight.process = process;
        flight.endpoint = endpoint;
        return flight;
    }

    /** Follows an operation, given what the function that started it has returned. */
    void launch(Flight flight, Kind kind, long request) {
        flight.kind = kind;
        flight.request = request;
        if (request == Ucp.OK && kind == Kind.MESSAGE) {
            spare.push(flight);
            return;
        }
        if (request == Ucp.OK && kind == Kind.WRITE) {
            flush(flight);
        }
        flying[count++] = flight;
        byProcess[flight.process]++;
        sleeper.workIsWaiting();
    }

    /** Lands the flights that have ended, and returns how many. */
    int advance() {
        int before = count;
        count = 0;
        for (int i = 0; i < before; i++) {
            Flight flight = flying[i];
            int status = status(flight);
            if (status == Ucp.IN_PROGRESS) {
                flying[count++] = flight;
            } else {
                land(flight, status);
            }
        }
        return before - count;
    }

    /** Fails all flights. */
    void abandon() {
        while (count > 0) {
            land(flying[--count], Ucp.CONNECTION_RESET);
        }
    }

    /** Calls the completions of the flights that have landed. The caller does not hold the lock. */
    void report() {
        for (Completion completion; (completion = ended.poll()) != null; ) {
            completion.completed(null);
        }
    }

    private int status(Flight flight) {
        int status = Ucp.status(flight.request);
        int failure = worker.failure(flight.process);
        if (status == Ucp.OK && flight.kind == Kind.WRITE) {
            if (failure != Ucp.OK) {
                return failure;
            }
            flush(flight);
            status = Ucp.status(flight.request);
        }
        // UCX would wait for ever for the reply of a process that has gone.
        return status == Ucp.IN_PROGRESS && failure != Ucp.OK ? failure : status;
    }

    private void flush(Flight flight) {
        Ucp.free(flight.request);
        flight.kind = Kind.FLUSH;
        flight.request = Ucp.flush(flight.endpoint, worker.structs.plain());
    }

    private void land(Flight flight, int status) {
        Completion completion = flight.completion;
        if (status != Ucp.OK && completion != null && Ucp.status(flight.request) == Ucp.IN_PROGRESS) {
            worker.noteStuckTransfer();
        }
        Ucp.free(flight.request);
        if (completion == null) {
            if (status != Ucp.OK) {
                // No message may follow one that was lost.
                worker.fail(flight.process, status);
            }
        } else if (status != Ucp.OK) {
            OrielException failure = failure(flight.process, status);
            ended.add(_ -> completion.completed(failure));
        } else {
            if (flight.kind == Kind.ATOMIC && flight.result != 0) {
                UnsafeMemory.putBits(flight.result, flight.width, UnsafeMemory.getBits(flight.buffer(), flight.width));
            }
            ended.add(completion);
        }
        if (flight.region != null) {
            flight.region.transferEnded();
        }
        flight.completion = null;
        flight.region = null;
        byProcess[flight.process]--;
        spare.push(flight);
    }

    private OrielException failure(int process, int status) {
        boolean gone = worker.failure(process) != Ucp.OK || status == Ucp.CONNECTION_RESET;
        return new OrielException(
                gone ? ErrorClass.PROC_FAILED : ErrorClass.OTHER,
                "a transfer with rank " + process + " failed in UCX: " + Ucp.describe(status));
    }
}
