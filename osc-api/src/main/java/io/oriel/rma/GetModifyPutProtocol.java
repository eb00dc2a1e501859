package io.oriel.rma;

import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.RmaOp;
import io.oriel.window.state.WindowStateLayout;

/**
 * Emulates an accumulate at its origin. The origin takes the target's accumulate lock, gets the elements, combines
 * them, puts them back and releases the lock.
 */
record GetModifyPutProtocol(RemoteMemoryProtocol remoteMemory, IdleStrategy idleStrategy)
        implements AccumulateProtocol {

    @Override
    public void update(RmaDescriptor descriptor, WindowPeer target, Op op, long position, long bytes) {
        long old = descriptor.bounceBuffer(1);
        long updated = descriptor.bounceBuffer(2);
        for (long at = position, end = position + bytes; at < end; at += RmaDescriptor.BOUNCE_BYTES) {
            int chunk = (int) Math.min(RmaDescriptor.BOUNCE_BYTES, end - at);
            descriptor.packOperands(op, at, chunk);
            for (long wait = 0; target.state().compareAndSwap(WindowStateLayout.ACCUMULATE_LOCK, 0, 1) != 0; ) {
                wait = idleStrategy.idleBriefly(wait);
            }
            try {
                move(RmaOp.GET, descriptor, target, at, old, chunk);
                if (combine(descriptor, op, old, updated, chunk)) {
                    move(RmaOp.PUT, descriptor, target, at, updated, chunk);
                }
            } finally {
                target.state().compareAndSwap(WindowStateLayout.ACCUMULATE_LOCK, 1, 0);
            }
            descriptor.unpackResult(at, old, chunk);
        }
    }

    /** Computes the new elements, and tells whether there are any to put back. */
    private static boolean combine(RmaDescriptor descriptor, Op op, long old, long updated, int bytes) {
        if (descriptor.kind == RmaOp.COMPARE_AND_SWAP) {
            UnsafeMemory.putBits(updated, bytes, descriptor.replacement);
            return UnsafeMemory.getBits(old, bytes) == descriptor.expected;
        }
        UnsafeMemory.copy(old, updated, bytes);
        Kernels.of(descriptor.element, op).apply(descriptor.bounceBuffer(0), 0, updated, 0, bytes, 1);
        return op != Op.NO_OP;
    }

    /**
     * Gets or puts the elements from {@code position} on, without the holes inside them, and waits until that is
     * complete.
     */
    private void move(RmaOp kind, RmaDescriptor whole, WindowPeer target, long position, long bounceBuffer, int bytes) {
        TypeMap packed = TypeMap.packed(whole.element);
        long count = bytes / whole.element.trueExtent();
        RmaDescriptor part = RmaDescriptor.acquire(kind, whole.targetType, whole.targetCount);
        part.reportTo(part.blockingError);
        try {
            part.setLocal(null, bounceBuffer, count, packed, count * packed.size());
            Cursor remote = part.targetCursorAt(whole.offset, position / whole.element.trueExtent() * packed.size());
            remoteMemory.copy(part, target, whole.range, remote);
            target.channel().complete();
            part.blockingError.throwIfPresent();
        } finally {
            part.release();
        }
    }
}
