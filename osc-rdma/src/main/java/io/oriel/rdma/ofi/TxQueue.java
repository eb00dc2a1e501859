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
 * connection yet. The caller holds the backend's lock, except for {@link #runCompletions}.
 */
final class TxQueue {
    private static final int ENTRIES = 128;

    /** So that a peer that has stalled leaves room for the others. */
    private static final int ENTRIES_PER_PEER = 48;

    /** Some providers queue injected messages without limit, so one in this many takes an operation all the same. */
    private static final int INJECTS_IN_A_ROW = 64;

    private static final long SENT = FabricAbi.FI_COMPLETION | FabricAbi.FI_INJECT_COMPLETE;

    private final Libfabric library;
    private final MessageHeader header;
    private final MemoryRegistrar registrar;
    private final DataTransferCalls calls;
    private final long injectBytes;
    private final long fragmentBytes;
    private final long base;
    private final TxEntry[] entries = new TxEntry[ENTRIES];
    private final ArrayDeque<TxEntry> pool = new ArrayDeque<>(ENTRIES);

    /** Transfers whose next piece the provider has yet to take. */
    private final ArrayDeque<TxEntry> unfinished = new ArrayDeque<>(ENTRIES);

    /** Only the polling thread touches it. */
    private final ArrayDeque<Completion> completions = new ArrayDeque<>(ENTRIES);

    TxQueue(Libfabric library, FabricInfo fabricInfo, OfiResources resources, MessageHeader header) {

        this.library = library;
        this.header = header;
        registrar = resources.registrar();
        injectBytes = fabricInfo.injectBytes();
        fragmentBytes = fabricInfo.fragmentBytes();
        long bytes = (long) ENTRIES * RxQueue.STRIDE;
        base = resources.allocate(bytes);
        calls = new DataTransferCalls(resources, fabricInfo.claimsAtomics(), registrar.registerBuffers(base, bytes));
        for (int index = 0; index < ENTRIES; index++) {
            entries[index] = new TxEntry(base + (long) index * RxQueue.STRIDE);
            pool.add(entries[index]);
        }
    }

    boolean send(OfiPeer peer, long address, int length) {
        TxEntry entry = next(peer);
        if (entry == null) {
            return false;
        }
        long result = postSend(peer, entry, address, length);
        if (result == 0) {
            peer.sequence++;
            peer.needsFin = true;
        } else if (result != -FabricAbi.FI_EAGAIN) {
            peer.failure = library.describeError(result);
        }
        return result == 0;
    }

    private long postSend(OfiPeer peer, TxEntry entry, long address, int length) {
        header.write(entry.buffer(), peer.sequence, false);
        UnsafeMemory.copy(address, entry.buffer() + MessageHeader.BYTES, length);
        int bytes = MessageHeader.BYTES + length;
        return bytes <= injectBytes && (peer.sequence + 1) % INJECTS_IN_A_ROW != 0
                ? calls.inject(peer, entry.buffer(), bytes)
                : trackIfPosted(peer, calls.send(peer, entry, bytes, SENT));
    }

    /** Passes on the result of starting a message, whose operation is in use if that worked. */
    private long trackIfPosted(OfiPeer peer, long result) {
        if (result == 0) {
            started(peer, null);
        }
        return result;
    }

    /** Sends the last message, whose completion shows that all before it have arrived. */
    void sendFin(OfiPeer peer) {
        TxEntry entry = next(peer);
        if (entry != null) {
            header.write(entry.buffer(), peer.sequence, true);
            long result =
                    trackIfPosted(peer, calls.send(peer, entry, MessageHeader.BYTES, DataTransferCalls.DELIVERED));
            peer.needsFin = result == -FabricAbi.FI_EAGAIN;
        }
    }

    /** @throws OrielException if it cannot start, now or later */
    boolean transfer(
            OfiPeer peer, boolean write, long address, long remote, long key, long bytes, Completion completion) {
        TxEntry entry = next(peer);
        if (entry == null) {
            return false;
        }
        entry.write = write;
        entry.address = address;
        entry.remote = remote;
        entry.key = key;
        entry.bytes = bytes;
        if (!postFragment(peer, entry)) {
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
        TxEntry entry = next(peer);
        if (entry == null) {
            return false;
        }
        // Copies cost less than registering the caller's memory.
        if (kind != AtomicCapabilities.Operation.READ) {
            long count = kind == AtomicCapabilities.Operation.COMPARE_AND_SWAP ? 2 : words;
            UnsafeMemory.copy(operands, entry.buffer(), count * width);
        }
        entry.remote = remote;
        entry.key = key;
        entry.results = results;
        entry.resultBytes = results == 0 ? 0 : words * width;
        int datatype = OfiAtomics.datatype(kind, width);
        if (!accepted(peer, calls.atomic(peer, entry, OfiAtomics.op(kind), datatype, width, words))) {
            return false;
        }
        started(peer, completion);
        return true;
    }

    /** Takes the provider's report on an operation: 0, or an error number. Only the polling thread calls it. */
    void onCompletion(long context, int error) {
        long index = Math.floorDiv(context - base, RxQueue.STRIDE);
        // A refused atomic yields further reports, on no operation.
        if (index < 0 || index >= ENTRIES) {
            return;
        }
        TxEntry entry = entries[(int) index];
        OfiPeer peer = entry.peer;
        if (peer == null) {
            return;
        }
        registrar.release(entry.local);
        if (error != 0) {
            if (entry.completion == null) {
                peer.failure = library.describeError(error);
            }
            finish(entry, failure(peer, error));
        } else if (entry.bytes > fragmentBytes) {
            entry.address += fragmentBytes;
            entry.remote += fragmentBytes;
            entry.bytes -= fragmentBytes;
            unfinished.add(entry);
        } else {
            if (entry.resultBytes > 0) {
                UnsafeMemory.copy(entry.buffer() + DataTransferCalls.RESULTS, entry.results, entry.resultBytes);
            }
            finish(entry, null);
        }
    }

    boolean hasUnfinished() {
        return !unfinished.isEmpty();
    }

    /** Offers the provider the next piece of each long transfer. Only the polling thread calls it. */
    void resume() {
        for (int left = unfinished.size(); left > 0; left--) {
            TxEntry entry = unfinished.removeFirst();
            try {
                if (!postFragment(Objects.requireNonNull(entry.peer), entry)) {
                    unfinished.add(entry);
                }
            } catch (OrielException failure) {
                finish(entry, failure);
            }
        }
    }

    /** Calls the completions that are due, without the lock: they may start operations. Only the polling thread does. */
    void runCompletions() {
        for (Completion due; (due = completions.poll()) != null; ) {
            due.completed(null);
        }
    }

    /** Returns a blank operation, which stays in the pool until it has {@link #started}; or null if there is no room. */
    private @Nullable TxEntry next(OfiPeer peer) {
        TxEntry entry = peer.pending < ENTRIES_PER_PEER ? pool.peekFirst() : null;
        if (entry != null) {
            entry.bytes = 0;
            entry.resultBytes = 0;
        }
        return entry;
    }

    private void started(OfiPeer peer, @Nullable Completion completion) {
        TxEntry entry = pool.removeFirst();
        entry.peer = peer;
        entry.completion = completion;
        peer.pending++;
    }

    private boolean postFragment(OfiPeer peer, TxEntry entry) {
        long bytes = Math.min(entry.bytes, fragmentBytes);
        registrar.registerLocal(
                entry.local, entry.address, bytes, entry.write ? FabricAbi.FI_WRITE : FabricAbi.FI_READ);
        long result = calls.transfer(peer, entry, bytes);
        if (result != 0) {
            registrar.release(entry.local);
        }
        return accepted(peer, result);
    }

    private boolean accepted(OfiPeer peer, long result) {
        if (result != 0 && result != -FabricAbi.FI_EAGAIN) {
            throw failure(peer, result);
        }
        return result == 0;
    }

    private void finish(TxEntry entry, @Nullable OrielException failure) {
        Completion completion = entry.completion;
        if (completion != null) {
            completions.add(failure == null ? completion : _ -> completion.completed(failure));
        }
        Objects.requireNonNull(entry.peer).pending--;
        entry.peer = null;
        entry.completion = null;
        pool.addFirst(entry);
    }

    private OrielException failure(OfiPeer peer, long error) {
        return new OrielException(
                ErrorClass.PROC_FAILED,
                "an access to rank %d failed in %s (%s): the rank has ended, or no longer exposes that memory"
                        .formatted(peer.worldRank, library, library.describeError(error)));
    }
}
