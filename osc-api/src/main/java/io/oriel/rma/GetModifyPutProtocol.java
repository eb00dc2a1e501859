package io.oriel.rma;

import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.RmaOp;
import io.oriel.window.state.WindowStateLayout;

/** Emulates an accumulate at its origin: takes the target's accumulate lock, gets, combines, puts and unlocks. */
final class GetModifyPutProtocol implements AccumulateProtocol {
    private final RemoteMemoryProtocol byChannel;
    private final IdleStrategy waiting;

    GetModifyPutProtocol(RemoteMemoryProtocol byChannel, IdleStrategy waiting) {
        this.byChannel = byChannel;
        this.waiting = waiting;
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
        long old = transfer.stage(1);
        long updated = transfer.stage(2);
        for (long at = position, end = position + bytes; at < end; at += RmaDescriptor.STAGE_BYTES) {
            int chunk = (int) Math.min(RmaDescriptor.STAGE_BYTES, end - at);
            transfer.stageOperands(op, at, chunk);
            for (long wait = 0; target.swapWord(WindowStateLayout.ACCUMULATE_LOCK, 0, 1) != 0; ) {
                wait = waiting.pauseBriefly(wait);
            }
            try {
                move(RmaOp.GET, transfer, target, span, offset, at, old, chunk);
                if (combine(transfer, op, old, updated, chunk)) {
                    move(RmaOp.PUT, transfer, target, span, offset, at, updated, chunk);
                }
            } finally {
                target.swapWord(WindowStateLayout.ACCUMULATE_LOCK, 1, 0);
            }
            transfer.deliver(at, old, chunk);
        }
    }

    /** Computes the new elements, and tells whether there are any to put back. */
    private static boolean combine(RmaDescriptor transfer, Op op, long old, long updated, int bytes) {
        if (transfer.kind == RmaOp.COMPARE_AND_SWAP) {
            UnsafeMemory.putBits(updated, bytes, transfer.replacement);
            return UnsafeMemory.getBits(old, bytes) == transfer.expected;
        }
        UnsafeMemory.copy(old, updated, bytes);
        Kernels.of(transfer.element, op).apply(transfer.stage(0), 0, updated, 0, bytes, 1);
        return op != Op.NO_OP;
    }

    /** Gets or puts the elements from {@code position} on, but not the holes inside them, and waits for that. */
    private void move(
            RmaOp kind,
            RmaDescriptor whole,
            WindowPeer target,
            TargetRange span,
            long offset,
            long position,
            long stage,
            int bytes) {
        TypeMap staged = TypeMap.packed(whole.element);
        long count = bytes / whole.element.span();
        RmaDescriptor part = RmaDescriptor.take(kind, whole.targetType, whole.targetCount);
        part.reportTo(part.blockingError);
        try {
            part.setLocal(null, stage, count, staged, count * staged.size());
            Cursor remote = part.target(offset, position / whole.element.span() * staged.size());
            byChannel.copy(part, target, span, remote);
            target.channel().complete();
            part.blockingError.raise();
        } finally {
            part.giveBack();
        }
    }
}
