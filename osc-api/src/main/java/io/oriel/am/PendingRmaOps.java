package io.oriel.am;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import io.oriel.failure.JobFailure;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.AtomicCapabilities.Operation;
import io.oriel.transport.RemoteMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The RMA reads, writes and atomics that a transport is carrying out for one peer. They complete in any order. If the
 * transport cannot start one, or it fails later, the failure goes to its {@link ErrorSink}. Any thread may call this
 * class.
 */
public final class PendingRmaOps {
    private static final int CAPACITY = 32;
    private static final int SLOT_BYTES = 3 * Long.BYTES;
    private static final long NO_ATOMIC = -1;

    private final class Slot implements RemoteMemory.Completion {
        /** The operation's sequence number, or 0 while the slot is free. */
        final AtomicLong sequence = new AtomicLong();

        /** The address of the room for a scalar atomic's two operands and its result. */
        final long words;

        /** The local buffer of a read or write, which this keeps reachable, or the result buffer of a scalar atomic. */
        final TypedBuffer local = new TypedBuffer();

        int resultBytes;
        volatile long atomicOffset = NO_ATOMIC;

        @Nullable
        ErrorSink errors;

        Slot(long words) {
            this.words = words;
        }

        /** Frees the slot of an operation that never started. */
        void cancel() {
            resultBytes = 0;
            completed(null);
        }

        long result() {
            return words + 2 * Long.BYTES;
        }

        @Override
        public void completed(@Nullable OrielException failure) {
            try {
                if (failure != null) {
                    throw failure;
                }
                // Once the job has failed, the call has thrown, and the application may have freed the buffer.
                if (resultBytes > 0 && !jobFailure.hasOccurred()) {
                    Copy.bytes(null, result(), local.base(), local.start(), resultBytes);
                }
            } catch (OrielException e) {
                Objects.requireNonNull(errors).record(e);
            }
            if (atomicOffset != NO_ATOMIC) {
                atomicOffset = NO_ATOMIC;
                atomicsInFlight.decrementAndGet();
            }
            local.clear();
            errors = null;
            resultBytes = 0;
            sequence.set(0);
            inFlight.decrementAndGet();
        }
    }

    /** Takes one step of waiting for the peer. */
    private final LongUnaryOperator idle;

    private final JobFailure jobFailure;
    private final LongAdder retries;
    private final MemorySegment scratch = Arena.ofAuto().allocate(CAPACITY * SLOT_BYTES, Long.BYTES);
    private final Slot[] slots = new Slot[CAPACITY];
    private final AtomicLong issued = new AtomicLong();
    private final AtomicInteger inFlight = new AtomicInteger();
    private final AtomicInteger atomicsInFlight = new AtomicInteger();

    PendingRmaOps(LongUnaryOperator idle, JobFailure jobFailure, LongAdder retries) {
        this.jobFailure = jobFailure;
        this.idle = idle;
        this.retries = retries;
        Arrays.setAll(slots, i -> new Slot(scratch.address() + (long) i * SLOT_BYTES));
    }

    /** Starts a read or write. It returns false if the remote memory turns out to take no RMA of that size. */
    public boolean start(
            boolean write,
            RemoteMemory remoteMemory,
            long offset,
            TypedBuffer local,
            long address,
            long bytes,
            ErrorSink errors) {
        Slot slot = claim(errors);
        slot.local.set(local);
        for (long wait = 0; ; wait = retry(wait, slot)) {
            try {
                if (write
                        ? remoteMemory.tryWrite(address, offset, bytes, slot)
                        : remoteMemory.tryRead(address, offset, bytes, slot)) {
                    return true;
                }
                if (bytes < remoteMemory.rmaThreshold()) {
                    slot.cancel();
                    return false;
                }
            } catch (OrielException e) {
                slot.completed(e);
                return true;
            }
        }
    }

    /** Starts an atomic whose operands and results the caller keeps valid until {@link #awaitAtomics}. */
    public void startAtomic(
            RemoteMemory remoteMemory,
            Operation operation,
            int width,
            long offset,
            int words,
            long operands,
            long results,
            ErrorSink errors) {
        submit(claim(errors), remoteMemory, operation, width, offset, words, operands, results);
    }

    /** Starts an atomic on one integer, with a copy of its operands. Any result is stored when the atomic completes. */
    public void startScalarAtomic(
            RemoteMemory remoteMemory,
            Operation operation,
            int width,
            long offset,
            long operands,
            @Nullable TypedBuffer result,
            ErrorSink errors) {
        Slot slot = claim(errors);
        UnsafeMemory.copy(operands, slot.words, 2L * width);
        if (result != null) {
            slot.local.set(result);
            slot.resultBytes = width;
        }
        submit(slot, remoteMemory, operation, width, offset, 1, slot.words, result == null ? 0 : slot.result());
    }

    /** Returns once all operations that have been started so far are complete. */
    public void await() {
        if (inFlight.get() > 0) {
            long sequence = lastSequence();
            for (long wait = 0; !isComplete(sequence); ) {
                wait = idle.applyAsLong(wait);
            }
        }
    }

    /** Returns once all atomics that have been started so far are complete. */
    public void awaitAtomics() {
        if (atomicsInFlight.get() > 0) {
            await();
        }
    }

    /** Returns once all scalar atomics that have been started on the integer at an offset are complete. */
    public void awaitAtomicsAt(long offset) {
        for (int i = 0; i < CAPACITY && atomicsInFlight.get() > 0; i++) {
            if (slots[i].atomicOffset == offset) {
                await();
            }
        }
    }

    int inFlight() {
        return inFlight.get();
    }

    /** Tells whether a read or write is in flight. Unlike an atomic, it works directly on the application's buffer. */
    boolean hasReadsOrWrites() {
        return inFlight.get() > atomicsInFlight.get();
    }

    long lastSequence() {
        return issued.get();
    }

    boolean isComplete(long sequence) {
        if (inFlight.get() > 0) {
            for (Slot slot : slots) {
                long pending = slot.sequence.get();
                if (pending != 0 && pending <= sequence) {
                    return false;
                }
            }
        }
        return true;
    }

    private void submit(
            Slot slot,
            RemoteMemory remoteMemory,
            Operation operation,
            int width,
            long offset,
            int words,
            long operands,
            long results) {
        slot.atomicOffset = offset;
        atomicsInFlight.incrementAndGet();
        for (long wait = 0; ; wait = retry(wait, slot)) {
            try {
                if (remoteMemory.tryAtomic(operation, width, offset, words, operands, results, slot)) {
                    return;
                }
            } catch (OrielException e) {
                slot.completed(e);
                return;
            }
        }
    }

    private long retry(long wait, Slot slot) {
        retries.increment();
        try {
            return idle.applyAsLong(wait);
        } catch (OrielException e) {
            slot.cancel();
            throw e;
        }
    }

    private Slot claim(ErrorSink errors) {
        long sequence = issued.incrementAndGet();
        for (long wait = 0; ; wait = idle.applyAsLong(wait)) {
            for (Slot slot : slots) {
                if (slot.sequence.get() == 0 && slot.sequence.compareAndSet(0, sequence)) {
                    inFlight.incrementAndGet();
                    slot.errors = errors;
                    return slot;
                }
            }
        }
    }
}
