package io.oriel.rma;

import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.transport.RemoteMemory;

/**
 * Starts a transfer to memory that this process cannot address. Large blocks of native memory go by the backend's own
 * read and write; all else as orders that the target serves in turn.
 */
final class RemoteMemoryProtocol implements AccumulateProtocol {
    private final long window;

    RemoteMemoryProtocol(long window) {
        this.window = window;
    }

    /** Starts a put or get, and returns the route of its large blocks, if any; the cursor gives offsets in the window. */
    DataPath copy(RmaDescriptor transfer, WindowPeer target, TargetRange span, Cursor remote) {
        AmEndpoint channel = target.channel();
        boolean put = transfer.kind == RmaOp.PUT;
        Operand local = transfer.local();
        long bytes = put ? transfer.outgoing : transfer.incoming;
        RemoteMemory region = local.isRaw() ? span.region() : null;
        DataPath route = DataPath.MESSAGE;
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
            AmOpcode order =
                    !put ? AmOpcode.GET : needsConfirmation(transfer, target) ? AmOpcode.CONFIRMED_PUT : AmOpcode.PUT;
            position +=
                    channel.transfer(order, window, PredefinedType.BYTE, Op.REPLACE, remote, transfer, position, left);
        }
        return route;
    }

    @Override
    public void update(
            RmaDescriptor transfer,
            WindowPeer target,
            TargetRange span,
            long offset,
            Op op,
            long position,
            long bytes) {
        AmEndpoint channel = target.channel();
        // A message could overtake them.
        channel.directs().awaitAtomics();
        if (transfer.kind == RmaOp.COMPARE_AND_SWAP) {
            PredefinedType type = transfer.element;
            Operand result = transfer.result;
            channel.fetch(
                    AmOpcode.COMPARE_AND_SWAP,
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
        AmOpcode order;
        if (transfer.incoming > 0) {
            order = op == Op.NO_OP ? AmOpcode.READ : AmOpcode.GET_ACCUMULATE;
        } else {
            order = needsConfirmation(transfer, target) ? AmOpcode.CONFIRMED_ACCUMULATE : AmOpcode.ACCUMULATE;
        }
        Cursor elements = transfer.target(offset, position);
        for (long at = position, end = position + bytes; at < end; ) {
            at += channel.transfer(order, window, transfer.element, op, elements, transfer, at, end - at);
        }
    }

    /** Tells whether a request has to learn the target's verdict: only the target checks a dynamic address from afar. */
    private static boolean needsConfirmation(RmaDescriptor transfer, WindowPeer target) {
        return transfer.requested && target.isDynamic() && target.control() == 0;
    }
}
