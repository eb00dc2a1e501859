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
 * Starts operations and tracks them until they complete. A method that starts an operation returns false if there is no
 * room, or no connection yet. The caller holds the worker's lock, except for {@link #runCompletions}.
 */
final class TxQueue {
    private static final int ENTRIES = 128;

    /** This limit keeps a stalled peer from using up the entries that other peers need. */
    private static final int ENTRIES_PER_PEER = 48;

    /**
     * Some providers queue injected messages without limit, so one message in this many uses an entry although it could
     * be injected.
     */
    private static final int INJECTS_IN_A_ROW = 64;

    private static final long SENT = FabricAbi.FI_COMPLETION | FabricAbi.FI_INJECT_COMPLETE;

    private final Libfabric library;
    private final MessageHeader header;
    private final ProviderTraits traits;
    private final boolean readsBack;
    private final DataTransferCalls calls;
    private final long injectBytes;
    private final int maxMessageBytes;
    private final long fragmentBytes;
    private final long base;
    private final int stride;
    private final TxEntry[] entries = new TxEntry[ENTRIES];
    private final ArrayDeque<TxEntry> pool = new ArrayDeque<>(ENTRIES);

    /** The transfers whose next fragment the provider has yet to accept. */
    private final ArrayDeque<TxEntry> unfinished = new ArrayDeque<>(ENTRIES);

    /** Only the thread that drives progress uses this queue. */
    private final ArrayDeque<Completion> completions = new ArrayDeque<>(ENTRIES);

    TxQueue(Libfabric library, FabricInfo fabricInfo, OfiResources resources, MessageHeader header) {
        this.library = library;
        this.header = header;
        traits = fabricInfo.traits();
        readsBack = traits.completesWritesEarly();
        injectBytes = fabricInfo.injectBytes();
        maxMessageBytes = traits.maxMessageBytes();
        fragmentBytes = fabricInfo.fragmentBytes();
        stride = RxQueue.stride(fabricInfo);
        long bytes = (long) ENTRIES * stride;
        base = resources.allocate(bytes);
        calls = new DataTransferCalls(
                resources, fabricInfo.claimsAtomics(), resources.registrar().registerBuffers(base, bytes));
        for (int index = 0; index < ENTRIES; index++) {
            entries[index] = new TxEntry(base + (long) index * stride);
            pool.add(entries[index]);
        }
    }

    boolean send(OfiPeer peer, long address, int length) {
        if (length < 0 || length > maxMessageBytes) {
            throw new OrielException(
                    ErrorClass.INTERN, "a message has 0 to " + maxMessageBytes + " bytes, not " + length);
        }
        TxEntry entry = next(peer);
        if (entry == null) {
            return false;
        }
        long result = postSend(peer, entry, address, length);
        if (result == 0) {
            peer.sequence++;
            peer.needsFin = peer.isPrimary();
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

    /** Tells whether the provider accepted a message, and marks its entry as in use if so. */
    private long trackIfPosted(OfiPeer peer, long result) {
        if (result == 0) {
            started(peer, null).posted = 1;
        }
        return result;
    }

    /** Sends the FIN, whose completion shows that all earlier messages have arrived. */
    void sendFin(OfiPeer peer) {
        TxEntry entry = next(peer);
        if (entry != null) {
            header.write(entry.buffer(), peer.sequence, true);
            long result =
                    trackIfPosted(peer, calls.send(peer, entry, MessageHeader.BYTES, DataTransferCalls.DELIVERED));
            peer.needsFin = result == -FabricAbi.FI_EAGAIN;
        }
    }

    /**
     * Starts a read or write.
     *
     * @throws OrielException if the transfer cannot start, now or later
     */
    boolean transfer(
            OfiPeer peer,
            boolean write,
            long descriptor,
            long address,
            long remote,
            long key,
            long bytes,
            Completion completion) {
        TxEntry entry = next(peer);
        if (entry == null) {
            return false;
        }
        entry.write = write;
        entry.needsReadBack = write && readsBack;
        entry.descriptor = descriptor;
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

    /**
     * Starts an atomic.
     *
     * @throws OrielException if the atomic cannot start, now or later
     */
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
        // Copying costs less than registering the caller's memory.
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
        started(peer, completion).posted = 1;
        return true;
    }

    /** Handles a completion, whose result is 0 or an error number. Only the thread that drives progress calls it. */
    void onCompletion(long context, int error, int providerError, String providerText) {
        long index = Math.floorDiv(context - base, stride);
        // A refused atomic causes further completions, which belong to no operation.
        if (index < 0 || index >= ENTRIES) {
            return;
        }
        TxEntry entry = entries[(int) index];
        OfiPeer peer = entry.peer;
        if (peer == null) {
            return;
        }
        if (error != 0 && entry.failure == null) {
            entry.failure = failure(peer, error, providerError, providerText);
            if (entry.completion == null) {
                peer.failure = library.describeError(error) + providerText;
            }
        }
        if (--entry.posted > 0) {
            return;
        }
        if (entry.failure != null) {
            finish(entry, entry.failure);
        } else if (entry.bytes > fragmentBytes) {
            entry.address += fragmentBytes;
            entry.remote += fragmentBytes;
            entry.bytes -= fragmentBytes;
            unfinished.add(entry);
        } else if (entry.needsReadBack) {
            entry.remote += entry.bytes;
            entry.bytes = 0;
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

    /** Posts the next fragment of each long transfer. Only the thread that drives progress calls it. */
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

    /**
     * Runs the callbacks of completed operations, and returns how many. The thread that drives progress calls it without the lock, because a
     * callback may start operations.
     */
    int runCompletions() {
        int count = 0;
        for (Completion due; (due = completions.poll()) != null; count++) {
            due.completed(null);
        }
        return count;
    }

    /**
     * Returns an unused entry, or null if there is no room. The entry stays in the pool until {@link #started} is
     * called.
     */
    private @Nullable TxEntry next(OfiPeer peer) {
        TxEntry entry = peer.pending < ENTRIES_PER_PEER ? pool.peekFirst() : null;
        if (entry != null) {
            entry.bytes = 0;
            entry.resultBytes = 0;
            entry.needsReadBack = false;
        }
        return entry;
    }

    private TxEntry started(OfiPeer peer, @Nullable Completion completion) {
        TxEntry entry = pool.removeFirst();
        entry.peer = peer;
        entry.completion = completion;
        peer.pending++;
        return entry;
    }

    /** Posts what comes next of a read or write. A write's read-back follows its last fragment at once if there is room. */
    private boolean postFragment(OfiPeer peer, TxEntry entry) {
        if (entry.bytes > 0) {
            if (!accepted(peer, calls.transfer(peer, entry, Math.min(entry.bytes, fragmentBytes)))) {
                return false;
            }
            entry.posted++;
        }
        if (entry.needsReadBack && entry.bytes <= fragmentBytes) {
            long result = calls.readBack(peer, entry);
            // While the write is in flight, any failure is left to the next try.
            if (entry.posted > 0 ? result == 0 : accepted(peer, result)) {
                entry.needsReadBack = false;
                entry.posted++;
            }
        }
        return entry.posted > 0;
    }

    private boolean accepted(OfiPeer peer, long result) {
        if (result != 0 && result != -FabricAbi.FI_EAGAIN) {
            throw failure(peer, (int) -result, 0, "");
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
        entry.failure = null;
        entry.completion = null;
        pool.addFirst(entry);
    }

    private OrielException failure(OfiPeer peer, int error, int providerError, String providerText) {
        ErrorClass errorClass = traits.classOf(error, providerError);
        return new OrielException(
                errorClass,
                "an access to rank %d failed in %s (%s%s)%s"
                        .formatted(
                                peer.worldRank(),
                                library,
                                library.describeError(error),
                                providerText,
                                errorClass == ErrorClass.PROC_FAILED
                                        ? ": the rank has ended, or no longer exposes that memory"
                                        : ""));
    }
}
