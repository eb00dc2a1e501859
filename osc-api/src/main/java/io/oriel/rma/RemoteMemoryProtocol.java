package io.oriel.rma;

import io.oriel.am.AmOpcode;
import io.oriel.am.ErrorSink;
import io.oriel.am.TargetChannel;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.transport.RemoteMemory;

/**
 * Starts an operation on memory that this process cannot address. A block that reaches the peer's threshold goes by
 * the transport's RMA read or write. Everything else, including every accumulate, goes as active messages, which the
 * target handles in order. An update of a dynamic window is confirmed, because its memory may have been detached.
 */
final class RemoteMemoryProtocol implements AccumulateProtocol {

    /**
     * Starts a put or get, and returns the data path of its large blocks if it has any. The cursor gives offsets in the
     * window.
     */
    DataPath copy(RmaDescriptor descriptor, WindowPeer target, TargetRange range, Cursor remote) {
        TargetChannel channel = target.channel();
        boolean put = descriptor.kind == RmaOp.PUT;
        TypedBuffer local = descriptor.local();
        long bytes = put ? descriptor.outgoing : descriptor.incoming;
        RemoteMemory remoteMemory = range.memory();
        long threshold = target.protocols().threshold(bytes, remote.length() >= bytes, descriptor.isNotified);
        DataPath path = DataPath.MESSAGE;
        for (long position = 0; position < bytes; ) {
            long left = bytes - position;
            long block = Math.min(remote.length(), left);
            if (remoteMemory != null && block >= threshold) {
                long there = remote.offset() - range.start();
                long started = channel.rmaOps()
                        .transfer(put, remoteMemory, there, local, position, block, descriptor.errors());
                if (started > 0) {
                    path = channel.rmaPath();
                    remote.advance(started);
                    position += started;
                    continue;
                }
            }
            AmOpcode opcode = !put ? AmOpcode.GET : target.isDynamic() ? AmOpcode.CONFIRMED_PUT : AmOpcode.PUT;
            position += channel.appendFragment(
                    opcode,
                    PredefinedType.BYTE,
                    Op.REPLACE,
                    remote,
                    descriptor,
                    position,
                    left,
                    target.isDynamic(),
                    statusSink(descriptor, target));
        }
        return path;
    }

    @Override
    public void update(RmaDescriptor descriptor, WindowPeer target, Op op, long position, long bytes) {
        TargetChannel channel = target.channel();
        // An active message could overtake the network atomics that are in flight.
        channel.rmaOps().awaitAtomics();
        if (descriptor.kind == RmaOp.COMPARE_AND_SWAP) {
            PredefinedType type = descriptor.element;
            TypedBuffer result = descriptor.result;
            channel.appendFetch(
                    AmOpcode.COMPARE_AND_SWAP,
                    type,
                    Op.NO_OP,
                    descriptor.offset,
                    descriptor.expected,
                    descriptor.replacement,
                    result.buffer(),
                    result.isPinned() ? result.start() : Buffers.UNPINNED,
                    result.isPinned() ? 0 : result.start(),
                    type.trueExtent(),
                    descriptor.errors());
            return;
        }
        AmOpcode opcode;
        if (descriptor.incoming > 0) {
            opcode = op == Op.NO_OP ? AmOpcode.ATOMIC_GET : AmOpcode.GET_ACCUMULATE;
        } else {
            opcode = target.isDynamic() ? AmOpcode.CONFIRMED_ACCUMULATE : AmOpcode.ACCUMULATE;
        }
        Cursor elements = descriptor.targetCursorAt(descriptor.offset, position);
        for (long at = position, end = position + bytes; at < end; ) {
            at += channel.appendFragment(
                    opcode,
                    descriptor.element,
                    op,
                    elements,
                    descriptor,
                    at,
                    end - at,
                    target.isDynamic(),
                    statusSink(descriptor, target));
        }
    }

    /**
     * Returns the sink for the target's refusal. On its node, the origin has checked the address of a dynamic window, so
     * the request of an update does not wait for the target. A detach that overtakes the update is left to the flush.
     */
    private static ErrorSink statusSink(RmaDescriptor descriptor, WindowPeer target) {
        return descriptor.incoming == 0 && target.stateAddress() != 0 ? target.errors() : descriptor.errors();
    }
}
