package io.oriel.transfer;

import io.oriel.accumulate.Accumulator;
import io.oriel.accumulate.Policy;
import io.oriel.backend.FabricAtomics;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.count.WindowCounters;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Cursor;
import io.oriel.ops.Op;
import io.oriel.peer.Span;
import io.oriel.peer.Target;
import io.oriel.progress.Waiting;

/** Chooses how a transfer reaches one span of a target: for accumulates, by the window's {@link Policy}. */
public final class Routes {
    private final WindowCounters counters;
    private final Policy policy;
    private final Accumulator accumulator;
    private final MappedRoute mapped;
    private final ChannelRoute byChannel;
    private final OriginRoute atOrigin;
    private final FabricRoute byFabric;

    public Routes(
            WindowCounters counters, Policy policy, Accumulator accumulator, FabricAtomics atomics, Waiting waiting) {
        this.counters = counters;
        this.policy = policy;
        this.accumulator = accumulator;
        mapped = new MappedRoute(accumulator);
        byChannel = new ChannelRoute(counters.id());
        atOrigin = new OriginRoute(byChannel, waiting);
        byFabric = new FabricRoute(atomics);
    }

    /** Starts a transfer whose displacement is at {@code offset} in the window. */
    void perform(Transfer transfer, Target target, Span span, long offset) {
        if (transfer.kind == Kind.ACCUMULATE || transfer.kind == Kind.COMPARE_AND_SWAP) {
            update(transfer, target, span, offset);
        } else if (span.mapped() != 0) {
            MappedRoute.copy(transfer, transfer.target(span.address(offset), 0));
            counters.count(transfer.countsAs(), Route.MAPPED, target.rank(), transfer.bytes());
        } else {
            Route route = byChannel.copy(transfer, target, span, transfer.target(offset, 0));
            counters.count(transfer.countsAs(), route, target.rank(), transfer.bytes());
        }
        if (span.mapped() != 0) {
            return;
        }
        // Nothing can keep a confined arena open, so the call outlasts the use of its memory.
        if (transfer.incoming > 0 && transfer.result.isBorrowed()) {
            target.channel().completeLocally();
        } else if (transfer.kind == Kind.PUT && transfer.origin.isBorrowed()) {
            target.channel().directs().await();
        }
    }

    /** Splits a transfer where its origin ends, after which it only fetches, and where its words change alignment. */
    private void update(Transfer transfer, Target target, Span span, long offset) {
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
            Updater updater = words ? forWords(transfer, target, span, op) : forOthers(span);
            updater.update(transfer, target, span, offset, op, position, bytes);
            if (position == 0 && counters.isOn()) {
                count(transfer, target, updater, target.base() + offset);
            }
            position += bytes;
        }
    }

    /** Counts an update by the way that its first elements went. */
    private void count(Transfer transfer, Target target, Updater updater, long address) {
        Route route = updater.equals(mapped) ? Route.MAPPED : updater.equals(byFabric) ? Route.FABRIC : Route.MESSAGE;
        boolean isNative = route == Route.MAPPED
                ? accumulator.usesAtomics(
                        transfer.element, transfer.target(address, 0).offset(), transfer.bytes())
                : route == Route.FABRIC && byFabric.offered(transfer, transfer.op) != null;
        counters.countAtomic(transfer.countsAs(), route, target.rank(), transfer.bytes(), isNative);
    }

    private Updater forOthers(Span span) {
        return span.mapped() != 0 ? mapped : policy.atOrigin() ? atOrigin : byChannel;
    }

    /** Where both will do, messages win if they can share a batch, or would have to be waited for to keep the order. */
    private Updater forWords(Transfer transfer, Target target, Span span, Op op) {
        if (policy.words() == Policy.Words.NIC) {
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
    private static long equallyAligned(Cursor elements, Basic type, long most) {
        boolean aligned = isAligned(elements.offset(), type);
        long bytes = 0;
        while (bytes < most && isAligned(elements.offset(), type) == aligned) {
            long piece = elements.length() * (isAligned(elements.stride(), type) ? elements.blocks() : 1);
            elements.advance(piece);
            bytes += piece;
        }
        return Math.min(bytes, most);
    }

    private static boolean isAligned(long address, Basic type) {
        return (address & (type.span() - 1)) == 0;
    }
}
