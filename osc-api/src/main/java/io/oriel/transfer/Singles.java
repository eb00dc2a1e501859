package io.oriel.transfer;

import io.oriel.Team;
import io.oriel.accumulate.Accumulator;
import io.oriel.count.Kind;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import org.jspecify.annotations.Nullable;

/**
 * Atomic operations on one element. A scalar on a mapped target is updated straight away; the rest goes to the
 * {@link Router}. Nothing changes, the epoch included, before all checks have passed.
 */
public final class Singles {
    private final Targets targets;
    private final Epochs epochs;
    private final Router router;
    private final Accumulator accumulator;
    private final Accumulates accumulates;

    public Singles(Targets targets, Epochs epochs, Router router, Accumulator accumulator, Accumulates accumulates) {
        this.targets = targets;
        this.epochs = epochs;
        this.router = router;
        this.accumulator = accumulator;
        this.accumulates = accumulates;
    }

    /** Updates an element from a buffer, and leaves the old one in another. */
    public void fetchAndOp(
            @Nullable Object origin, @Nullable Object result, TypeMap type, int rank, long displacement, Op op) {
        Checks.predefined(type);
        TypeMap sent = op == Op.NO_OP ? null : type;
        accumulates.accumulate(null, origin, 1, sent, result, 1, type, rank, displacement, 1, type, op, false);
    }

    /** Updates a scalar from its bits. Returns the old bits if it {@code fetches}, and 0 from no process. */
    public long update(Basic element, long operand, boolean fetches, int rank, long displacement, Op op) {
        Kernels.check(element, op);
        if (op == Op.NO_OP && !fetches) {
            throw Checks.noOpWithoutFetch();
        }
        if (rank == Team.PROC_NULL) {
            targets.checkLive();
            return 0;
        }
        Target target = targets.get(rank);
        long offset = target.offset(displacement, 0, element.span());
        epochs.admit(target);
        if (!target.hasChannel()) {
            count(fetches ? Kind.GET_ACCUMULATE : Kind.ACCUMULATE, element, rank, target.mapped() + offset);
            return accumulator.fetchAndOp(rank, target.control(), element, op, target.mapped() + offset, operand);
        }
        Transfer transfer = router.begin(Kind.ACCUMULATE, TypeMap.of(element), 1);
        transfer.element = element;
        transfer.op = op;
        if (op != Op.NO_OP) {
            transfer.setOperand(operand);
        }
        if (fetches) {
            return router.fetch(transfer, target, offset);
        }
        router.perform(transfer, target, offset, false);
        return 0;
    }

    /** Compares and swaps with the elements in buffers. */
    public void compareAndSwap(
            @Nullable Object origin,
            @Nullable Object compare,
            @Nullable Object result,
            TypeMap type,
            int rank,
            long displacement) {
        Basic element = Checks.predefined(type);
        Kernels.checkCompareAndSwap(element);
        if (rank == Team.PROC_NULL) {
            targets.checkLive();
            return;
        }
        Target target = targets.get(rank);
        int width = element.span();
        long value = Scalars.read(origin, width);
        long expected = Scalars.read(compare, width);
        long to = Buffers.address(result, 0, width, true);
        long offset = target.offset(displacement, 0, width);
        epochs.admit(target);
        Transfer transfer = swap(element, expected, value);
        transfer.result.set(result, to, 1, type);
        transfer.incoming = width;
        router.perform(transfer, target, offset, false);
    }

    /** Compares and swaps with bits, and returns the old ones; 0 from no process. */
    public long compareAndSwap(Basic element, long expected, long value, int rank, long displacement) {
        if (rank == Team.PROC_NULL) {
            targets.checkLive();
            return 0;
        }
        Target target = targets.get(rank);
        long offset = target.offset(displacement, 0, element.span());
        epochs.admit(target);
        if (target.hasChannel()) {
            return router.fetch(swap(element, expected, value), target, offset);
        }
        count(Kind.COMPARE_AND_SWAP, element, rank, target.mapped() + offset);
        return accumulator.compareAndSwap(rank, target.control(), element, target.mapped() + offset, expected, value);
    }

    private void count(Kind kind, Basic element, int rank, long address) {
        Express.countMapped(targets.counters(), accumulator, kind, element, rank, address, element.span());
    }

    private Transfer swap(Basic element, long expected, long value) {
        Transfer transfer = router.begin(Kind.COMPARE_AND_SWAP, TypeMap.of(element), 1);
        transfer.element = element;
        transfer.outgoing = element.span();
        transfer.expected = expected;
        transfer.replacement = value;
        return transfer;
    }
}
