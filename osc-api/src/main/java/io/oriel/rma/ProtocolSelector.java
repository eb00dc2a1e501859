package io.oriel.rma;

import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.ops.Op;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WindowStats;
import io.oriel.transport.AtomicCapabilities;

/** Chooses how a transfer reaches one span of a target: for accumulates, by the window's {@link AtomicityMode}. */
public final class ProtocolSelector {
    private final WindowStats counters;
    private final AtomicityMode policy;
    private final LocalAccumulator accumulator;
    private final SharedMemoryProtocol mapped;
    private final RemoteMemoryProtocol byChannel;
    private final GetModifyPutProtocol atOrigin;
    private final NetworkAtomicProtocol byFabric;

    public ProtocolSelector(
            WindowStats counters,
            AtomicityMode policy,
            LocalAccumulator accumulator,
            AtomicCapabilities atomics,
            IdleStrategy waiting) {
        this.counters = counters;
        this.policy = policy;
        this.accumulator = accumulator;
        mapped = new SharedMemoryProtocol(accumulator);
        byChannel = new RemoteMemoryProtocol(counters.id());
        atOrigin = new GetModifyPutProtocol(byChannel, waiting);
        byFabric = new NetworkAtomicProtocol(atomics);
    }

    /** Starts a transfer whose displacement is at {@code offset} in the window. */
    void perform(RmaDescriptor transfer, WindowPeer target, TargetRange span, long offset) {
        if (transfer.kind == RmaOp.ACCUMULATE || transfer.kind == RmaOp.COMPARE_AND_SWAP) {
            update(transfer, target, span, offset);
        } else if (span.mapped() != 0) {
            SharedMemoryProtocol.copy(transfer, transfer.target(span.address(offset), 0));
            counters.count(transfer.countsAs(), DataPath.MAPPED, target.rank(), transfer.bytes());
        } else {
            DataPath route = byChannel.copy(transfer, target, span, transfer.target(offset, 0));
            counters.count(transfer.countsAs(), route, target.rank(), transfer.bytes());
        }
        if (span.mapped() != 0) {
            return;
        }
        // Nothing can keep a confined arena open, so the call outlasts the use of its memory.
        if (transfer.incoming > 0 && transfer.result.isBorrowed()) {
            target.channel().completeLocally();
        } else if (transfer.kind == RmaOp.PUT && transfer.origin.isBorrowed()) {
            target.channel().directs().await();
        }
    }

    /** Splits a transfer where its origin ends, after which it only fetches, and where its words change alignment. */
    private void update(RmaDescriptor transfer, WindowPeer target, TargetRange span, long offset) {
        boolean alignmentMatters = transfer.element.isWord() && policy.wordsTakeNoLock();
        for (long position = 0, end = transfer.bytes(); position < end; ) {
            boolean updates = position < transfer.outgoing;
            Op op = updates ? transfer.op : Op.NO_OP;
            long bytes = (updates ? transfer.outgoing : end) - position;
            boolean words = false;
            if (alignmentMatters) {
                Cursor elements = transfer.target(target.base() + offset, position);
                words = isAligned(elements.offset(), transfer.element);
                bytes = equallyAligned(elements, transfer.element, bytes);
            }
            AccumulateProtocol updater = words ? forWords(transfer, target, span, op) : forOthers(span);
            updater.update(transfer, target, span, offset, op, position, bytes);
            if (position == 0 && counters.isOn()) {
                count(transfer, target, updater, target.base() + offset);
            }
            position += bytes;
        }
    }

    /** Counts an update by the way that its first elements went. */
    private void count(RmaDescriptor transfer, WindowPeer target, AccumulateProtocol updater, long address) {
        DataPath route = updater.equals(mapped)
                ? DataPath.MAPPED
                : updater.equals(byFabric) ? DataPath.FABRIC : DataPath.MESSAGE;
        boolean isNative = route == DataPath.MAPPED
                ? accumulator.usesAtomics(
                        transfer.element, transfer.target(address, 0).offset(), transfer.bytes())
                : route == DataPath.FABRIC && byFabric.offered(transfer, transfer.op) != null;
        counters.countAtomic(transfer.countsAs(), route, target.rank(), transfer.bytes(), isNative);
    }

    private AccumulateProtocol forOthers(TargetRange span) {
        return span.mapped() != 0 ? mapped : policy.atOrigin() ? atOrigin : byChannel;
    }

    /** Where both will do, messages win if they can share a batch, or would have to be waited for to keep the order. */
    private AccumulateProtocol forWords(RmaDescriptor transfer, WindowPeer target, TargetRange span, Op op) {
        if (policy.words() == AtomicityMode.Words.NIC) {
            return byFabric;
        }
        if (span.mapped() != 0) {
            return mapped;
        }
        boolean single = target.hasAtomics()
                && transfer.incoming > 0
                && transfer.isOneElement()
                && target.channel().isAnswered()
                && byFabric.offered(transfer, op) != null;
        return single ? byFabric : byChannel;
    }

    /** Returns how many of the next bytes are in words that are all aligned, or all misaligned. */
    private static long equallyAligned(Cursor elements, PredefinedType type, long most) {
        boolean aligned = isAligned(elements.offset(), type);
        long bytes = 0;
        while (bytes < most && isAligned(elements.offset(), type) == aligned) {
            long piece = elements.length() * (isAligned(elements.stride(), type) ? elements.blocks() : 1);
            elements.advance(piece);
            bytes += piece;
        }
        return Math.min(bytes, most);
    }

    private static boolean isAligned(long address, PredefinedType type) {
        return (address & (type.span() - 1)) == 0;
    }
}
