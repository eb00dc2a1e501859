package io.oriel.rma;

import io.oriel.am.PendingRmaOps;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.AtomicCapabilities.Operation;
import org.jspecify.annotations.Nullable;

/**
 * Updates aligned integers with a fabric's own atomics, and with a loop of its compare-and-swap for an operation that it
 * lacks. A single word is only started; anything more is done when the call returns.
 */
final class NetworkAtomicProtocol implements AccumulateProtocol {
    private final AtomicCapabilities atomics;

    NetworkAtomicProtocol(AtomicCapabilities atomics) {
        this.atomics = atomics;
    }

    /** Returns the fabric's name for what a transfer does, or null if it cannot do that. */
    @Nullable
    Operation offered(RmaDescriptor transfer, Op op) {
        boolean signed = transfer.element.kind() == PredefinedType.Kind.SIGNED;
        Operation operation = transfer.kind == RmaOp.COMPARE_AND_SWAP
                ? Operation.COMPARE_AND_SWAP
                : switch (op) {
                    case NO_OP -> Operation.READ;
                    case REPLACE -> Operation.SWAP;
                    case SUM -> Operation.ADD;
                    case BAND -> Operation.AND;
                    case BOR -> Operation.OR;
                    case BXOR -> Operation.XOR;
                    case MIN -> signed ? Operation.MIN : Operation.UNSIGNED_MIN;
                    case MAX -> signed ? Operation.MAX : Operation.UNSIGNED_MAX;
                    default -> null;
                };
        return operation != null && atomics.maxWords(operation, transfer.element.span()) > 0 ? operation : null;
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
        PendingRmaOps directs = target.channel().directs();
        Operation operation = offered(transfer, op);
        int width = transfer.element.span();
        Cursor words = transfer.target(offset, position);
        if (operation != null
                && transfer.isOneElement()
                && transfer.result.type().dense()
                && !transfer.result.isBorrowed()) {
            transfer.stageOperands(op, 0, width);
            if (!atomics.ordered()) {
                directs.awaitAtomicsAt(words.offset());
            }
            Operand result = transfer.incoming > 0 ? transfer.result : null;
            directs.startSingle(
                    target.atomics(), operation, width, words.offset(), transfer.stage(0), result, transfer.errors());
            return;
        }
        directs.awaitAtomics();
        for (long at = position, end = position + bytes; at < end; at += RmaDescriptor.STAGE_BYTES) {
            int chunk = (int) Math.min(RmaDescriptor.STAGE_BYTES, end - at);
            transfer.stageOperands(op, at, chunk);
            for (int done = 0; done < chunk; ) {
                int run = operation == null
                        ? loop(transfer, target, op, words.offset(), done)
                        : start(transfer, target, operation, words, done, chunk);
                words.advance(run);
                done += run;
            }
            directs.awaitAtomics();
            transfer.blockingError.raise();
            transfer.deliver(at, transfer.stage(1), chunk);
        }
    }

    /** Starts one call on as many of the staged words as it takes, and returns their bytes. */
    private int start(
            RmaDescriptor transfer, WindowPeer target, Operation operation, Cursor words, int done, int staged) {
        int width = transfer.element.span();
        int count = (int) Math.min(Math.min(words.length(), staged - done) / width, atomics.maxWords(operation, width));
        long results = transfer.incoming > 0 ? transfer.stage(1) + done : 0;
        target.channel()
                .directs()
                .startAtomic(
                        target.atomics(),
                        operation,
                        width,
                        words.offset(),
                        count,
                        transfer.stage(0) + done,
                        results,
                        transfer.blockingError);
        return count * width;
    }

    /** Updates one staged word. The first swap is a guess, and serves as the read. */
    private static int loop(RmaDescriptor transfer, WindowPeer target, Op op, long offset, int done) {
        PendingRmaOps directs = target.channel().directs();
        Kernel kernel = Kernels.of(transfer.element, op);
        int width = transfer.element.span();
        long operand = UnsafeMemory.getBits(transfer.stage(0) + done, width);
        long old = transfer.stage(1) + done;
        long pair = transfer.stage(2);
        for (long expected = 0; ; expected = UnsafeMemory.getBits(old, width)) {
            UnsafeMemory.putBits(pair, width, kernel.combine(expected, operand));
            UnsafeMemory.putBits(pair + width, width, expected);
            directs.startAtomic(
                    target.atomics(), Operation.COMPARE_AND_SWAP, width, offset, 1, pair, old, transfer.blockingError);
            directs.awaitAtomics();
            transfer.blockingError.raise();
            if (UnsafeMemory.getBits(old, width) == expected) {
                return width;
            }
        }
    }
}
