package io.oriel.transfer;

import io.oriel.channel.Channel;
import io.oriel.channel.Order;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Cursor;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.peer.Span;
import io.oriel.spi.Region;

/**
 * Starts a transfer to memory that this process cannot address. Large blocks of native memory go by the backend's own
 * read and write; all else, and every accumulate, as orders that the target serves in turn.
 */
final class ChannelRoute {
    private final long window;

    ChannelRoute(long window) {
        this.window = window;
    }

    /** Starts a transfer whose displacement is at {@code offset} in the window. */
    void perform(Transfer transfer, Channel channel, Span span, long offset) {
        switch (transfer.kind) {
            case PUT -> copy(Order.PUT, transfer, transfer.origin, transfer.outgoing, channel, span, offset);
            case GET -> copy(Order.GET, transfer, transfer.result, transfer.incoming, channel, span, offset);
            case ACCUMULATE -> accumulate(transfer, channel, transfer.target(offset));
            case COMPARE_AND_SWAP ->
                channel.compareAndSwap(
                        window, transfer.element, offset, transfer.expected, transfer.replacement, transfer);
        }
        // Nothing can keep a confined arena open, so the call outlasts the use of its memory.
        if (transfer.incoming > 0 && transfer.result.isBorrowed()) {
            channel.completeLocally();
        } else if (transfer.kind == Transfer.Kind.PUT && transfer.origin.isBorrowed()) {
            channel.directs().await();
        }
    }

    private void copy(
            Order order, Transfer transfer, Operand local, long bytes, Channel channel, Span span, long offset) {
        Cursor remote = transfer.target(offset);
        Region region = local.isRaw() ? span.region() : null;
        for (long position = 0; position < bytes; ) {
            if (region != null && Math.min(remote.length(), bytes - position) >= region.directBytes()) {
                Cursor here = transfer.localCursor
                        .over(local.type(), local.count(), local.start())
                        .seek(position);
                long run = Math.min(Math.min(remote.length(), here.length()), bytes - position);
                long there = remote.offset() - span.start();
                if (channel.directs()
                        .start(order == Order.PUT, region, there, local, here.offset(), run, transfer.faults())) {
                    remote.advance(run);
                    position += run;
                    continue;
                }
            }
            position += channel.transfer(
                    order, window, Basic.BYTE, Op.REPLACE, remote, transfer, position, bytes - position);
        }
    }

    private void accumulate(Transfer transfer, Channel channel, Cursor elements) {
        Order update = transfer.incoming > 0 ? Order.GET_ACCUMULATE : Order.ACCUMULATE;
        long end = Math.max(transfer.outgoing, transfer.incoming);
        for (long position = 0; position < end; ) {
            // Where the origin is shorter than the target, the rest is only read.
            boolean updates = position < transfer.outgoing;
            long left = (updates ? transfer.outgoing : end) - position;
            position += channel.transfer(
                    updates ? update : Order.READ,
                    window,
                    transfer.element,
                    transfer.op,
                    elements,
                    transfer,
                    position,
                    left);
        }
    }
}
