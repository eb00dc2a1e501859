package io.oriel.transfer;

import io.oriel.accumulate.Policy;
import io.oriel.channel.Channel;
import io.oriel.channel.Order;
import io.oriel.channel.RmaRequest;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.count.Wait;
import io.oriel.count.WindowCounters;
import io.oriel.datatype.layout.Basic;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import org.jspecify.annotations.Nullable;

/**
 * Adds a short, checked operation to its target's channel, as one order with no layout. Offsets count bytes of the
 * target's window, and a buffer comes with the address that checking it gave.
 */
public final class Orders {
    private final long window;

    private final WindowCounters counters;

    /** Whether the window lets a target apply updates of any type. */
    private final boolean targetsUpdate;

    public Orders(Targets targets, Policy policy) {
        window = targets.window();

        counters = targets.counters();
        targetsUpdate = !policy.atOrigin() && policy.words() != Policy.Words.NIC;
    }

    /** Tells whether an update of one element may be an order. One that fetches is left to the fabric's atomics. */
    boolean mayUpdate(Target target, boolean fetches) {
        return targetsUpdate && target.isServed() && !(fetches && target.hasAtomics());
    }

    void put(Target target, long offset, @Nullable Object base, long from, int bytes) {
        target.channel().putRun(window, offset, base, from, bytes);
        counters.count(Kind.PUT, Route.MESSAGE, target.rank(), bytes);
        counters.countWait(Wait.OPERATION);
    }

    void get(Target target, long offset, @Nullable Object result, long to, int bytes, @Nullable RmaRequest request) {
        fetch(target, Order.GET_RUN, Basic.BYTE, Op.NO_OP, offset, bytes, 0, result, to, bytes, request);
        counters.count(Kind.GET, Route.MESSAGE, target.rank(), bytes);
    }

    void accumulate(Target target, long offset, Basic type, Op op, long operand) {
        Channel channel = target.channel();
        // A message could overtake them.
        channel.directs().awaitAtomics();
        channel.add(Order.UPDATE, window, type, op, offset, operand);
        counters.countWait(Wait.OPERATION);
        counters.countAtomic(Kind.ACCUMULATE, Route.MESSAGE, target.rank(), type.span(), false);
    }

    void fetchAndOp(Target target, long offset, Basic type, Op op, long operand, @Nullable Object result, long to) {
        fetch(target, Order.FETCH_AND_UPDATE, type, op, offset, operand, 0, result, to, type.span(), null);
        counters.countAtomic(Kind.GET_ACCUMULATE, Route.MESSAGE, target.rank(), type.span(), false);
    }

    void compareAndSwap(
            Target target, long offset, Basic type, long expected, long value, @Nullable Object result, long to) {
        fetch(target, Order.COMPARE_AND_SWAP, type, Op.NO_OP, offset, expected, value, result, to, type.span(), null);
        counters.countAtomic(Kind.COMPARE_AND_SWAP, Route.MESSAGE, target.rank(), type.span(), false);
    }

    private void fetch(
            Target target,
            Order order,
            Basic type,
            Op op,
            long offset,
            long first,
            long second,
            @Nullable Object result,
            long to,
            int bytes,
            @Nullable RmaRequest request) {
        Channel channel = target.channel();
        channel.fetch(order, window, type, op, offset, first, second, result, to, bytes, target.errors(request));
        // Nothing can keep a confined arena open, so the call outlasts the use of its memory.
        long start = 0;
        if (Operand.isBorrowed(result, to)) {
            start = counters.clock();
            channel.completeLocally();
        }
        counters.waited(Wait.OPERATION, start);
    }
}
