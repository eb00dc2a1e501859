package io.oriel.transfer;

import io.oriel.control.Control;
import io.oriel.count.Kind;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.memory.Raw;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.Span;
import io.oriel.peer.Target;
import io.oriel.progress.Waiting;

/** Emulates an accumulate at its origin: takes the target's accumulate lock, gets, combines, puts and unlocks. */
final class OriginRoute implements Updater {
    private final ChannelRoute byChannel;
    private final Waiting waiting;

    OriginRoute(ChannelRoute byChannel, Waiting waiting) {
        this.byChannel = byChannel;
        this.waiting = waiting;
    }

    @Override
    public void update(Transfer transfer, Target target, Span span, long offset, Op op, long position, long bytes) {
        long old = transfer.stage(1);
        long updated = transfer.stage(2);
        for (long at = position, end = position + bytes; at < end; at += Transfer.STAGE_BYTES) {
            int chunk = (int) Math.min(Transfer.STAGE_BYTES, end - at);
            transfer.stageOperands(op, at, chunk);
            for (long wait = 0; target.swapWord(Control.ACCUMULATE_LOCK, 0, 1) != 0; ) {
                wait = waiting.pauseBriefly(wait);
            }
            try {
                move(Kind.GET, transfer, target, span, offset, at, old, chunk);
                if (combine(transfer, op, old, updated, chunk)) {
                    move(Kind.PUT, transfer, target, span, offset, at, updated, chunk);
                }
            } finally {
                target.swapWord(Control.ACCUMULATE_LOCK, 1, 0);
            }
            transfer.deliver(at, old, chunk);
        }
    }

    /** Computes the new elements, and tells whether there are any to put back. */
    private static boolean combine(Transfer transfer, Op op, long old, long updated, int bytes) {
        if (transfer.kind == Kind.COMPARE_AND_SWAP) {
            Raw.putBits(updated, bytes, transfer.replacement);
            return Raw.getBits(old, bytes) == transfer.expected;
        }
        Raw.copy(old, updated, bytes);
        Kernels.of(transfer.element, op).apply(transfer.stage(0), 0, updated, 0, bytes, 1);
        return op != Op.NO_OP;
    }

    /** Gets or puts the elements from {@code position} on, but not the holes inside them, and waits for that. */
    private void move(
            Kind kind, Transfer whole, Target target, Span span, long offset, long position, long stage, int bytes) {
        TypeMap staged = TypeMap.packed(whole.element);
        long count = bytes / whole.element.span();
        Transfer part = Transfer.take(kind, whole.targetType, whole.targetCount);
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
