package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.MessageHeader;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.RemoteMemory.Completion;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Starts operations and sees them to their end. A method that starts one returns false if there is no room, or no
 * connection yet. The caller holds the backend's lock, except for {@link #report}.
 */
final class TxQueue {
    private static final int OPERATIONS = 128;

    /** So that a peer that has stalled leaves room for the others. */
    private static final int OPERATIONS_A_PEER = 48;

    /** Some providers queue injected messages without limit, so one in this many takes an operation all the same. */
    private static final int INJECTS_IN_A_ROW = 64;

    private static final long SENT = FabricAbi.FI_COMPLETION | FabricAbi.FI_INJECT_COMPLETE;

    private final Libfabric library;
    private final MessageHeader envelope;
    private final Lanes lanes;
    private final MemoryRegistrar registry;
    private final DataTransferCalls calls;
    private final long injectBytes;
    private final long pieceBytes;
    private final long base;
    private final TxEntry[] operations = new TxEntry[OPERATIONS];
    private final ArrayDeque<TxEntry> pool = new ArrayDeque<>(OPERATIONS);

    /** Transfers whose next piece the provider has yet to take. */
    private final ArrayDeque<TxEntry> unfinished = new ArrayDeque<>(OPERATIONS);

    /** Only the polling thread touches it. */
    private final ArrayDeque<Completion> toReport = new ArrayDeque<>(OPERATIONS);

    TxQueue(Libfabric library, FabricInfo provider, OfiResources endpoint, MessageHeader envelope, Lanes lanes) {
        this.lanes = lanes;
        this.library = library;
        this.envelope = envelope;
        registry = endpoint.registry();
        injectBytes = provider.injectBytes();
        pieceBytes = provider.pieceBytes();
        long bytes = (long) OPERATIONS * RxQueue.STRIDE;
        base = endpoint.allocate(bytes);
        calls = new DataTransferCalls(endpoint, provider.claimsAtomics(), registry.registerBuffers(base, bytes));
        for (int index = 0; index < OPERATIONS; index++) {
            operations[index] = new TxEntry(base + (long) index * RxQueue.STRIDE);
            pool.add(operations[index]);
        }
    }

    boolean send(OfiPeer peer, long address, int length) {
        TxEntry operation = next(peer);
        if (operation == null) {
            return false;
        }
        long result = lanes.hasRoom(peer, length)
                ? sendInLane(peer, operation, address, length)
                : sendInEnvelope(peer, operation, address, length);
        if (result == 0) {
            peer.sequence++;
            peer.owedFarewell = true;
        } else if (result != -FabricAbi.FI_EAGAIN) {
            peer.loss = library.explain(result);
        }
        return result == 0;
    }

    private long sendInEnvelope(OfiPeer peer, TxEntry operation, long address, int length) {
        envelope.write(operation.buffer(), lanes.stamp(peer, false));
        UnsafeMemory.copy(address, operation.buffer() + MessageHeader.BYTES, length);
        int bytes = MessageHeader.BYTES + length;
        return bytes <= injectBytes && (peer.sequence + 1) % INJECTS_IN_A_ROW != 0
                ? calls.inject(peer, operation.buffer(), bytes)
                : expectReport(peer, calls.send(peer, operation, bytes, SENT));
    }

    private long sendInLane(OfiPeer peer, TxEntry operation, long address, int length) {
        UnsafeMemory.copy(address, operation.buffer(), length);
        Lane.writeTrailer(operation.buffer() + length, peer.written, lanes.stamp(peer, false), length);
        int bytes = length + Lane.TRAILER_BYTES;
        long place = peer.lane + Lane.trailer(peer.written) - length;
        long result = bytes <= injectBytes
                ? calls.injectInLane(peer, operation.buffer(), bytes, place)
                : expectReport(peer, calls.writeInLane(peer, operation, bytes, place, SENT));
        peer.written += result == 0 ? 1 : 0;
        return result;
    }

    /** Passes on the result of starting a message, whose operation is in use if that worked. */
    private long expectReport(OfiPeer peer, long result) {
        if (result == 0) {
            started(peer, null);
        }
        return result;
    }

    /** Sends the last message, whose completion shows that all before it have arrived. */
    void sayFarewell(OfiPeer peer) {
        TxEntry operation = next(peer);
        if (operation != null) {
            envelope.write(operation.buffer(), lanes.stamp(peer, true));
            long result =
                    expectReport(peer, calls.send(peer, operation, MessageHeader.BYTES, DataTransferCalls.DELIVERED));
            peer.owedFarewell = result == -FabricAbi.FI_EAGAIN;
        }
    }

    /** @throws OrielException if it cannot start, now or later */
    boolean transfer(
            OfiPeer peer, boolean write, long address, long remote, long key, long bytes, Completion completion) {
        TxEntry operation = next(peer);
        if (operation == null) {
            return false;
        }
        operation.write = write;
        operation.address = address;
        operation.remote = remote;
        operation.key = key;
        operation.bytes = bytes;
        if (!startPiece(peer, operation)) {
            return false;
        }
        started(peer, completion);
        return true;
    }

    /** @throws OrielException if it cannot start, now or later */
    boolean atomic(
            OfiPeer peer,
            AtomicCapabilities.Operation kind,
            int width,
            long remote,
            long key,
            int words,
            long operands,
            long results,
            Completion completion) {
        TxEntry operation = next(peer);
        if (operation == null) {
            return false;
        }
        // Copies cost less than registering the caller's memory.
        if (kind != AtomicCapabilities.Operation.READ) {
            long count = kind == AtomicCapabilities.Operation.COMPARE_AND_SWAP ? 2 : words;
            UnsafeMemory.copy(operands, operation.buffer(), count * width);
        }
        operation.remote = remote;
        operation.key = key;
        operation.results = results;
        operation.resultBytes = results == 0 ? 0 : words * width;
        int datatype = OfiAtomics.datatype(kind, width);
        if (!accepted(peer, calls.atomic(peer, operation, OfiAtomics.op(kind), datatype, width, words))) {
            return false;
        }
        started(peer, completion);
        return true;
    }

    /** Takes the provider's report on an operation: 0, or an error number. Only the polling thread calls it. */
    void ended(long context, int error) {
        long index = Math.floorDiv(context - base, RxQueue.STRIDE);
        // A refused atomic yields further reports, on no operation.
        if (index < 0 || index >= OPERATIONS) {
            return;
        }
        TxEntry operation = operations[(int) index];
        OfiPeer peer = operation.peer;
        if (peer == null) {
            return;
        }
        registry.release(operation.local);
        if (error != 0) {
            if (operation.completion == null) {
                peer.loss = library.explain(error);
            }
            finish(operation, failure(peer, error));
        } else if (operation.bytes > pieceBytes) {
            operation.address += pieceBytes;
            operation.remote += pieceBytes;
            operation.bytes -= pieceBytes;
            unfinished.add(operation);
        } else {
            if (operation.resultBytes > 0) {
                UnsafeMemory.copy(
                        operation.buffer() + DataTransferCalls.RESULTS, operation.results, operation.resultBytes);
            }
            finish(operation, null);
        }
    }

    boolean hasUnfinished() {
        return !unfinished.isEmpty();
    }

    /** Offers the provider the next piece of each long transfer. Only the polling thread calls it. */
    void resume() {
        for (int left = unfinished.size(); left > 0; left--) {
            TxEntry operation = unfinished.removeFirst();
            try {
                if (!startPiece(Objects.requireNonNull(operation.peer), operation)) {
                    unfinished.add(operation);
                }
            } catch (OrielException failure) {
                finish(operation, failure);
            }
        }
    }

    /** Calls the completions that are due, without the lock: they may start operations. Only the polling thread does. */
    void report() {
        for (Completion due; (due = toReport.poll()) != null; ) {
            due.completed(null);
        }
    }

    /** Returns a blank operation, which stays in the pool until it has {@link #started}; or null if there is no room. */
    private @Nullable TxEntry next(OfiPeer peer) {
        TxEntry operation = peer.pending < OPERATIONS_A_PEER ? pool.peekFirst() : null;
        if (operation != null) {
            operation.bytes = 0;
            operation.resultBytes = 0;
        }
        return operation;
    }

    private void started(OfiPeer peer, @Nullable Completion completion) {
        TxEntry operation = pool.removeFirst();
        operation.peer = peer;
        operation.completion = completion;
        peer.pending++;
    }

    private boolean startPiece(OfiPeer peer, TxEntry operation) {
        long bytes = Math.min(operation.bytes, pieceBytes);
        registry.registerLocal(
                operation.local, operation.address, bytes, operation.write ? FabricAbi.FI_WRITE : FabricAbi.FI_READ);
        long result = calls.transfer(peer, operation, bytes);
        if (result != 0) {
            registry.release(operation.local);
        }
        return accepted(peer, result);
    }

    private boolean accepted(OfiPeer peer, long result) {
        if (result != 0 && result != -FabricAbi.FI_EAGAIN) {
            throw failure(peer, result);
        }
        return result == 0;
    }

    private void finish(TxEntry operation, @Nullable OrielException failure) {
        Completion completion = operation.completion;
        if (completion != null) {
            toReport.add(failure == null ? completion : _ -> completion.completed(failure));
        }
        Objects.requireNonNull(operation.peer).pending--;
        operation.peer = null;
        operation.completion = null;
        pool.addFirst(operation);
    }

    private OrielException failure(OfiPeer peer, long error) {
        return new OrielException(
                ErrorClass.PROC_FAILED,
                "an access to rank %d failed in %s (%s): the rank has ended, or no longer exposes that memory"
                        .formatted(peer.process, library, library.explain(error)));
    }
}
