package io.oriel.rma;

import io.oriel.accumulate.LayoutAccumulator;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.ops.Op;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;

/**
 * Carries out an operation on mapped memory, with this process's own loads and stores. The operation is complete when
 * the call returns.
 */
record SharedMemoryProtocol(LocalAccumulator accumulator) implements AccumulateProtocol {

    static void copy(RmaDescriptor descriptor, Cursor remote) {
        TypedBuffer local = descriptor.local();
        Cursor here = local.cursorAt(0);
        if (descriptor.kind == RmaOp.PUT) {
            Copy.layouts(local.base(), here, null, remote, descriptor.outgoing);
        } else {
            Copy.layouts(null, remote, local.base(), here, descriptor.incoming);
        }
    }

    @Override
    public void update(RmaDescriptor descriptor, WindowPeer target, Op op, long position, long bytes) {
        PredefinedType type = descriptor.element;
        long address = descriptor.range.address(descriptor.offset);
        if (descriptor.kind == RmaOp.COMPARE_AND_SWAP) {
            long old = accumulator.compareAndSwap(
                    target.rank(), target.stateAddress(), type, address, descriptor.expected, descriptor.replacement);
            Copy.store(descriptor.result.base(), descriptor.result.start(), type.trueExtent(), old);
            return;
        }
        LayoutAccumulator layoutAccumulator =
                descriptor.accumulator.forTarget(accumulator, target.rank(), target.stateAddress());
        Cursor elements = descriptor.targetCursorAt(address, position);
        if (descriptor.incoming == 0 && !descriptor.scaled && descriptor.origin.isPinned()) {
            layoutAccumulator.combine(type, op, descriptor.origin.cursorAt(position), elements, bytes, 0);
            return;
        }
        // Kernels walk layouts only in native memory, and an application's buffer must not throw while the
        // target's lock is held. So the data goes through bounce buffers.
        long bounceBuffer = descriptor.bounceBuffer(0);
        long fetched = descriptor.incoming == 0 ? 0 : descriptor.bounceBuffer(1);
        for (long at = position, end = position + bytes; at < end; at += RmaDescriptor.BOUNCE_BYTES) {
            int chunk = (int) Math.min(RmaDescriptor.BOUNCE_BYTES, end - at);
            descriptor.packOperands(op, at, chunk);
            layoutAccumulator.combine(
                    type, op, descriptor.bounceCursor.overContiguous(bounceBuffer, chunk), elements, chunk, fetched);
            descriptor.unpackResult(at, fetched, chunk);
        }
    }
}
