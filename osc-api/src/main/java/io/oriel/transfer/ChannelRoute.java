package io.oriel.transfer;

import io.oriel.backend.Region;
import io.oriel.channel.Channel;
import io.oriel.channel.Order;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Cursor;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.peer.Span;
import io.oriel.peer.Target;

/**
 * Starts a transfer to memory that this process cannot address. Large blocks of native memory go by the backend's own
 * read and write; all else as orders that the target serves in turn.
 */
final class ChannelRoute implements Updater {
    private final long window;

    ChannelRoute(long window) {
        this.window = window;
    }

    /** Starts a put or get, and returns the route of its large blocks, if any; the cursor gives offsets in the window. */
    Route copy(Transfer transfer, Target target, Span span, Cursor remote) {
        Channel channel = target.channel();
        boolean put = transfer.kind == Kind.PUT;
        Operand local = transfer.local();
        long bytes = put ? transfer.outgoing : transfer.incoming;
        Region region = local.isRaw() ? span.region() : null;
        Route route = Route.MESSAGE;
        for (long position = 0; position < bytes; ) {
            long left = bytes - position;
            if (region != null && Math.min(remote.length(), left) >= region.directBytes()) {
                Cursor here = local.bytes(transfer.localCursor).seek(position);
                long run = Math.min(Math.min(remote.length(), here.length()), left);
                long there = remote.offset() - span.start();
                if (channel.directs().start(put, region, there, local, here.offset(), run, transfer.errors())) {
                    route = channel.directRoute();
                    remote.advance(run);
                    position += run;
                    continue;
                }
            }
            Order order = !put ? Order.GET : needsConfirmation(transfer, target) ? Order.CONFIRMED_PUT : Order.PUT;
            position += channel.transfer(order, window, Basic.BYTE, Op.REPLACE, remote, transfer, position, left);
        }
        return route;
    }

    @Override
    public void update(Transfer transfer, Target target, Span span, long offset, Op op, long position, long bytes) {
        Channel channel = target.channel();
        // A message could overtake them.
        channel.directs().awaitAtomics();
        if (transfer.kind == Kind.COMPARE_AND_SWAP) {
            Basic type = transfer.element;
            Operand result = transfer.result;
            channel.fetch(
                    Order.COMPARE_AND_SWAP,
                    window,
                    type,
                    Op.NO_OP,
                    offset,
                    transfer.expected,
                    transfer.replacement,
                    result.buffer(),
                    result.start(),
                    type.span(),
                    transfer.errors());
            return;
        }
        Order order;
        if (transfer.incoming > 0) {
            order = op == Op.NO_OP ? Order.READ : Order.GET_ACCUMULATE;
        } else {
            order = needsConfirmation(transfer, target) ? Order.CONFIRMED_ACCUMULATE : Order.ACCUMULATE;
        }
        Cursor elements = transfer.target(offset, position);
        for (long at = position, end = position + bytes; at < end; ) {
            at += channel.transfer(order, window, transfer.element, op, elements, transfer, at, end - at);
        }
    }

    /** Tells whether a request has to learn the target's verdict: only the target checks a dynamic address from afar. */
    private static boolean needsConfirmation(Transfer transfer, Target target) {
        return transfer.requested && target.isDynamic() && target.control() == 0;
    }
}
