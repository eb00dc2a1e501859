package io.oriel.rma;

import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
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
    DataPath copy(RmaDescriptor descriptor, WindowPeer target, TargetRange range, Cursor remote) {
        AmEndpoint endpoint = target.endpoint();
        boolean put = descriptor.kind == RmaOp.PUT;
        TypedBuffer local = descriptor.local();
        long bytes = put ? descriptor.outgoing : descriptor.incoming;
        RemoteMemory remoteMemory = local.isPinned() ? range.memory() : null;
        DataPath path = DataPath.MESSAGE;
        for (long position = 0; position < bytes; ) {
            long left = bytes - position;
            if (remoteMemory != null && Math.min(remote.length(), left) >= remoteMemory.rmaThreshold()) {
                Cursor here = local.cursorAt(position);
                long run = Math.min(Math.min(remote.length(), here.length()), left);
                long there = remote.offset() - range.start();
                if (endpoint.rmaOps().start(put, remoteMemory, there, local, here.offset(), run, descriptor.errors())) {
                    path = endpoint.rmaPath();
                    remote.advance(run);
                    position += run;
                    continue;
                }
            }
            AmOpcode opcode =
                    !put ? AmOpcode.GET : needsConfirmation(descriptor, target) ? AmOpcode.CONFIRMED_PUT : AmOpcode.PUT;
            position += endpoint.appendFragment(
                    opcode, window, PredefinedType.BYTE, Op.REPLACE, remote, descriptor, position, left);
        }
        return path;
    }

    @Override
    public void update(
            RmaDescriptor descriptor,
            WindowPeer target,
            TargetRange range,
            long offset,
            Op op,
            long position,
            long bytes) {
        AmEndpoint endpoint = target.endpoint();
        // A message could overtake them.
        endpoint.rmaOps().awaitAtomics();
        if (descriptor.kind == RmaOp.COMPARE_AND_SWAP) {
            PredefinedType type = descriptor.element;
            TypedBuffer result = descriptor.result;
            endpoint.appendFetch(
                    AmOpcode.COMPARE_AND_SWAP,
                    window,
                    type,
                    Op.NO_OP,
                    offset,
                    descriptor.expected,
                    descriptor.replacement,
                    result.buffer(),
                    result.start(),
                    type.trueExtent(),
                    descriptor.errors());
            return;
        }
        AmOpcode opcode;
        if (descriptor.incoming > 0) {
            opcode = op == Op.NO_OP ? AmOpcode.ATOMIC_GET : AmOpcode.GET_ACCUMULATE;
        } else {
            opcode = needsConfirmation(descriptor, target) ? AmOpcode.CONFIRMED_ACCUMULATE : AmOpcode.ACCUMULATE;
        }
        Cursor elements = descriptor.targetCursorAt(offset, position);
        for (long at = position, end = position + bytes; at < end; ) {
            at += endpoint.appendFragment(opcode, window, descriptor.element, op, elements, descriptor, at, end - at);
        }
    }

    /** Tells whether a request has to learn the target's verdict: only the target checks a dynamic address from afar. */
    private static boolean needsConfirmation(RmaDescriptor descriptor, WindowPeer target) {
        return descriptor.hasRequest && target.isDynamic() && target.stateAddress() == 0;
    }
}
