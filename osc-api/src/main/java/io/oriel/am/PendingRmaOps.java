package io.oriel.am;

import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.WaitScope;
import io.oriel.transport.AtomicCapabilities.Operation;
import io.oriel.transport.BouncePool;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RegistrationCache;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.RmaResources;
import io.oriel.transport.Transport;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The RMA reads, writes and atomics that a transport is carrying out for one {@link TargetChannel}. They complete in any
 * order. If the transport cannot start one, or it fails later, the failure goes to its {@link ErrorSink}. The transport
 * bounds their number. Any thread may call this class.
 */
public final class PendingRmaOps {
    /** Up to this size, copying through a bounce buffer costs less than finding or making a registration. */
    private static final int COPIED_BYTES = 16 << 10;

    /** This limit keeps a stalled peer from using up the bounce buffers, and keeps those in use in the cache. */
    private static final int MAX_BOUNCED_BYTES = 4 * BouncePool.MAX_BYTES;

    private final AmEndpoint endpoint;
    private final WaitScope scope;
    private final LongPredicate isComplete = this::isComplete;
    private @Nullable RmaResources resources;

    // This object's monitor protects these fields. The volatile ones may be read without it.

    private @Nullable RmaOperation newest;
    private @Nullable RmaOperation spare;
    private boolean closed;
    private volatile int bouncedBytes;
    private volatile long issued;

    /** All operations with numbers up to this one are complete. */
    private volatile long completed;

    // The numbers of the latest operation that needs the application's buffer, and of the latest atomic.
    private volatile long lastWithBuffer;
    private volatile long lastAtomic;

    PendingRmaOps(AmEndpoint endpoint, WaitScope scope) {
        this.endpoint = endpoint;
        this.scope = scope;
    }

    /**
     * Starts a read or write of some of the next bytes of a buffer, and returns how many. The transport uses the buffer
     * itself if it can, and otherwise a bounce buffer. The result is 0 if the bytes have to travel in messages.
     *
     * @param offset where the bytes start in the remote memory, in which they are contiguous
     */
    public long transfer(
            boolean write,
            RemoteMemory remote,
            long offset,
            TypedBuffer local,
            long position,
            long bytes,
            ErrorSink errors) {
        if (!remote.allowsRma()) {
            return 0;
        }
        RmaResources own = resources();
        Cursor here = local.cursorAt(position);
        long run = Math.min(here.length(), bytes);
        long address = RegistrationCache.addressOf(local, here.offset());
        RegistrationCache.Entry registration = null;
        // A short write from memory that is valid only during the call is copied, so that the call need not wait for
        // it.
        boolean direct = local.isPinned()
                && !own.capabilities().registersLocalMemory()
                && (run > COPIED_BYTES || (run == bytes && !(write && local.isCallScoped())));
        if (!direct && address != 0 && run > COPIED_BYTES) {
            registration = own.local()
                    .acquire(local, address, run, write ? Transport.Access.READ : Transport.Access.READ_WRITE, false);
        }
        if (!direct && registration == null) {
            return transferThroughBounceBuffer(
                    write, remote, offset, local, position, (int) Math.min(bytes, BouncePool.MAX_BYTES), errors);
        }
        RmaOperation operation = begin(errors, true, RmaOperation.NO_ATOMIC, registration, null);
        operation.local.set(local);
        operation.isDirect = true;
        operation.fetched = write ? 0 : address;
        endpoint.directRmaInFlight.incrementAndGet();
        MemoryRegion region = registration == null ? MemoryRegion.NONE : registration.region();
        return submit(operation, write, remote, region, address, offset, run) ? run : 0;
    }

    /** Starts an atomic whose operands and results the caller keeps valid until {@link #awaitAtomics}. */
    public void startAtomic(
            RemoteMemory remote,
            Operation kind,
            int width,
            long offset,
            int words,
            long operands,
            long results,
            ErrorSink errors) {
        submit(begin(errors, true, offset, null, null), remote, kind, width, offset, words, operands, results);
    }

    /** Starts an atomic on one integer, with a copy of its operands. Any result is stored when the atomic completes. */
    public void startScalarAtomic(
            RemoteMemory remote,
            Operation kind,
            int width,
            long offset,
            long operands,
            @Nullable TypedBuffer result,
            ErrorSink errors) {
        RmaOperation operation = begin(errors, result != null, offset, null, null);
        UnsafeMemory.copy(operands, operation.words(), 2L * width);
        if (result != null) {
            operation.local.set(result);
            fetchScalar(operation, width);
        }
        submit(operation, remote, kind, width, offset, 1, operation.words(), operation.fetched);
    }

    /** Carries out an atomic on one 64-bit word, and returns its old value. Only compare-and-swap has an expected one. */
    public long call(RemoteMemory remote, Operation kind, long offset, long operand, long expected) {
        ScalarResult result = ScalarResult.ofThisThread();
        RmaOperation operation = begin(result.error(), false, offset, null, null);
        long sequence = operation.sequence;
        UnsafeMemory.putLong(operation.words(), operand);
        UnsafeMemory.putLong(operation.words() + Long.BYTES, expected);
        operation.local.set(result.buffer(Long.BYTES), Buffers.UNPINNED, 1, TypeMap.of(PredefinedType.LONG));
        fetchScalar(operation, Long.BYTES);
        submit(operation, remote, kind, Long.BYTES, offset, 1, operation.words(), operation.fetched);
        await(sequence);
        return result.take(Long.BYTES);
    }

    /** Starts storing a 64-bit word whose loss would do no harm. */
    public void store(RemoteMemory remote, long offset, long value) {
        RmaOperation operation = begin(_ -> {}, false, offset, null, null);
        UnsafeMemory.putLong(operation.words(), value);
        submit(operation, remote, Operation.SWAP, Long.BYTES, offset, 1, operation.words(), 0);
    }

    /** Returns once all operations that have been started so far are complete. */
    public void await() {
        await(issued);
    }

    /** Returns once no operation so far needs the application's buffer any more. */
    public void awaitBuffers() {
        await(lastWithBuffer);
    }

    /** Returns once all atomics that have been started so far are complete. */
    public void awaitAtomics() {
        await(lastAtomic);
    }

    /** Returns once all scalar atomics that have been started on the integer at an offset are complete. */
    public void awaitAtomicsAt(long offset) {
        if (!isComplete(lastAtomic)) {
            await(lastAtomicAt(offset));
        }
    }

    synchronized void close() {
        closed = true;
    }

    boolean isIdle() {
        return isComplete(issued);
    }

    long lastSequence() {
        return issued;
    }

    boolean isComplete(long sequence) {
        return completed >= sequence;
    }

    void await(long sequence) {
        if (!isComplete(sequence)) {
            endpoint.core.waiter().await(isComplete, sequence, endpoint.worldRank, scope);
        }
    }

    boolean hasJobFailed() {
        return endpoint.core.failure().hasOccurred();
    }

    /** Releases what an operation holds, and counts it as complete. */
    void end(RmaOperation operation) {
        BouncePool.BounceBuffer bounceBuffer = operation.bounceBuffer;
        release(operation.registration, bounceBuffer);
        if (operation.isDirect) {
            endpoint.directRmaInFlight.decrementAndGet();
        }
        operation.local.clear();
        operation.errors = null;
        operation.registration = null;
        endpoint.rmaInFlight.decrementAndGet();
        synchronized (this) {
            RmaOperation older = operation.older;
            RmaOperation newer = operation.newer;
            if (older == null) {
                completed = newer == null ? issued : newer.sequence - 1;
            } else {
                older.newer = newer;
            }
            if (newer == null) {
                newest = older;
            } else {
                newer.older = older;
            }
            bouncedBytes -= bounceBuffer == null ? 0 : bounceBuffer.size();
            operation.newer = spare;
            spare = operation;
        }
    }

    private long transferThroughBounceBuffer(
            boolean write,
            RemoteMemory remote,
            long offset,
            TypedBuffer local,
            long position,
            int bytes,
            ErrorSink errors) {
        BouncePool.BounceBuffer buffer = acquireBounceBuffer(bytes);
        if (buffer == null) {
            return 0;
        }
        try {
            if (write) {
                local.pack(position, buffer.address(), bytes);
            }
        } catch (OrielException e) {
            release(null, buffer);
            throw e;
        }
        RmaOperation operation = begin(errors, !write, RmaOperation.NO_ATOMIC, null, buffer);
        if (!write) {
            operation.local.set(local);
            operation.fetched = buffer.address();
            operation.position = position;
            operation.fetchedBytes = bytes;
        }
        return submit(operation, write, remote, buffer.region(), buffer.address(), offset, bytes) ? bytes : 0;
    }

    /** Waits for other peers' transfers to free a buffer only on a device, where a stalled peer cannot hold any. */
    private BouncePool.@Nullable BounceBuffer acquireBounceBuffer(int bytes) {
        BouncePool pool = resources().bouncePool();
        for (long wait = 0; ; wait = endpoint.idle(wait, scope)) {
            int held = bouncedBytes;
            BouncePool.BounceBuffer buffer = held < MAX_BOUNCED_BYTES ? pool.acquire(bytes) : null;
            if (buffer != null || (held == 0 && !(resources().capabilities().offloadsRma() && pool.hasAny(bytes)))) {
                return buffer;
            }
            endpoint.countRetry();
        }
    }

    private void release(
            RegistrationCache.@Nullable Entry registration, BouncePool.@Nullable BounceBuffer bounceBuffer) {
        if (registration != null) {
            registration.release();
        }
        if (bounceBuffer != null) {
            resources().bouncePool().release(bounceBuffer);
        }
    }

    /** Numbers an operation, which takes over the registration and the bounce buffer. */
    private synchronized RmaOperation begin(
            ErrorSink errors,
            boolean needsBuffer,
            long atomicOffset,
            RegistrationCache.@Nullable Entry registration,
            BouncePool.@Nullable BounceBuffer bounceBuffer) {
        if (closed) {
            release(registration, bounceBuffer);
            throw TargetChannel.closedDuringCall();
        }
        RmaOperation operation = spare == null ? new RmaOperation(this) : spare;
        spare = operation.newer;
        operation.older = newest;
        operation.newer = null;
        if (newest != null) {
            newest.newer = operation;
        }
        newest = operation;
        operation.sequence = ++issued;
        operation.errors = errors;
        operation.registration = registration;
        operation.bounceBuffer = bounceBuffer;
        operation.atomicOffset = atomicOffset;
        operation.isDirect = false;
        operation.fetched = 0;
        operation.fetchedBytes = 0;
        if (bounceBuffer != null) {
            bouncedBytes += bounceBuffer.size();
        }
        if (needsBuffer) {
            lastWithBuffer = operation.sequence;
        }
        if (atomicOffset != RmaOperation.NO_ATOMIC) {
            lastAtomic = operation.sequence;
        }
        endpoint.rmaInFlight.incrementAndGet();
        return operation;
    }

    private synchronized long lastAtomicAt(long offset) {
        for (RmaOperation operation = newest; operation != null; operation = operation.older) {
            if (operation.atomicOffset == offset) {
                return operation.sequence;
            }
        }
        return 0;
    }

    private static void fetchScalar(RmaOperation operation, int width) {
        operation.fetched = operation.words() + 2 * Long.BYTES;
        operation.position = 0;
        operation.fetchedBytes = width;
    }

    /** Returns false if the remote memory turns out to allow no RMA. */
    private boolean submit(
            RmaOperation operation,
            boolean write,
            RemoteMemory remote,
            MemoryRegion region,
            long address,
            long offset,
            long bytes) {
        long sequence = operation.sequence;
        boolean started = false;
        for (long wait = 0; ; wait = retry(wait, operation)) {
            try {
                started = write
                        ? remote.tryWrite(region, address, offset, bytes, operation)
                        : remote.tryRead(region, address, offset, bytes, operation);
                if (started) {
                    break;
                }
                if (!remote.allowsRma()) {
                    end(operation);
                    break;
                }
            } catch (OrielException e) {
                operation.completed(e);
                started = true;
                break;
            }
        }
        wakeIfComplete(sequence);
        return started;
    }

    private void submit(
            RmaOperation operation,
            RemoteMemory remote,
            Operation kind,
            int width,
            long offset,
            int words,
            long operands,
            long results) {
        long sequence = operation.sequence;
        for (long wait = 0; ; wait = retry(wait, operation)) {
            try {
                if (remote.tryAtomic(kind, width, offset, words, operands, results, operation)) {
                    break;
                }
            } catch (OrielException e) {
                operation.completed(e);
                break;
            }
        }
        wakeIfComplete(sequence);
    }

    /** An operation that ends within its own call does so outside any poll, so no poller wakes the threads that flush it. */
    private void wakeIfComplete(long sequence) {
        if (isComplete(sequence)) {
            endpoint.core.progress().waiters().wakeCompleted();
        }
    }

    private long retry(long wait, RmaOperation operation) {
        endpoint.countRetry();
        try {
            return endpoint.idle(wait, scope);
        } catch (OrielException e) {
            end(operation);
            throw e;
        }
    }

    /** A race on the field is harmless, because every thread finds the same record. */
    private RmaResources resources() {
        RmaResources found = resources;
        if (found == null) {
            found = endpoint.core.endpoints().resourcesFor(endpoint.worldRank);
            resources = found;
        }
        return found;
    }
}
