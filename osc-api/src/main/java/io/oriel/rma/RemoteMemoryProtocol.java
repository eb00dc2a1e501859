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
 * Starts an operation on memory that this process cannot address. A large contiguous block of a pinned buffer goes by
 * the transport's RMA read or write. Everything else, including every accumulate, goes as active messages, which the
 * target handles in order.
 */
record RemoteMemoryProtocol(long window) implements AccumulateProtocol {

    /**
     * Starts a put or get, and returns the data path of its large blocks if it has any. The cursor gives offsets in the
     * window.
     */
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
    public void update(RmaDescriptor descriptor, WindowPeer target, Op op, long position, long bytes) {
        AmEndpoint endpoint = target.endpoint();
        // An active message could overtake the network atomics that are in flight.
        endpoint.rmaOps().awaitAtomics();
        if (descriptor.kind == RmaOp.COMPARE_AND_SWAP) {
            PredefinedType type = descriptor.element;
            TypedBuffer result = descriptor.result;
            endpoint.appendFetch(
                    AmOpcode.COMPARE_AND_SWAP,
                    window,
                    type,
                    Op.NO_OP,
                    descriptor.offset,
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
        Cursor elements = descriptor.targetCursorAt(descriptor.offset, position);
        for (long at = position, end = position + bytes; at < end; ) {
            at += endpoint.appendFragment(opcode, window, descriptor.element, op, elements, descriptor, at, end - at);
        }
    }

    /**
     * Tells whether the request has to wait for the target's status. Only the target can check the address of a remote
     * dynamic window.
     */
    private static boolean needsConfirmation(RmaDescriptor descriptor, WindowPeer target) {
        return descriptor.hasRequest && target.isDynamic() && target.stateAddress() == 0;
    }
}
