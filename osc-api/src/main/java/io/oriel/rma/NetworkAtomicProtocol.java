package io.oriel.rma;

import io.oriel.am.PendingRmaOps;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.AtomicCapabilities.Operation;
import org.jspecify.annotations.Nullable;

/**
 * Updates aligned integers with the network's own atomics. For an operation that the network lacks, it loops on
 * compare-and-swap. The update of one integer is only started. Anything more is complete when the call returns.
 */
record NetworkAtomicProtocol(AtomicCapabilities atomics) implements AccumulateProtocol {

    /** Returns the network's atomic for an operation, or null if the network has none. */
    @Nullable
    Operation networkOperation(RmaDescriptor descriptor, Op op) {
        boolean signed = descriptor.element.kind() == PredefinedType.Kind.SIGNED;
        Operation operation = descriptor.kind == RmaOp.COMPARE_AND_SWAP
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
        return operation != null && atomics.maxWords(operation, descriptor.element.trueExtent()) > 0 ? operation : null;
    }

    @Override
    public void update(RmaDescriptor descriptor, WindowPeer target, Op op, long position, long bytes) {
        PendingRmaOps rmaOps = target.channel().rmaOps();
        Operation operation = networkOperation(descriptor, op);
        int width = descriptor.element.trueExtent();
        Cursor words = descriptor.targetCursorAt(descriptor.offset, position);
        if (operation != null
                && descriptor.isOneElement()
                && descriptor.result.isContiguous()
                && !descriptor.result.isCallScoped()) {
            descriptor.packOperands(op, 0, width);
            if (!atomics.ordered()) {
                rmaOps.awaitAtomicsAt(words.offset());
            }
            TypedBuffer result = descriptor.incoming > 0 ? descriptor.result : null;
            rmaOps.startScalarAtomic(
                    target.atomics(),
                    operation,
                    width,
                    words.offset(),
                    descriptor.bounceBuffer(0),
                    result,
                    descriptor.errors());
            return;
        }
        rmaOps.awaitAtomics();
        for (long at = position, end = position + bytes; at < end; at += RmaDescriptor.BOUNCE_BYTES) {
            int chunk = (int) Math.min(RmaDescriptor.BOUNCE_BYTES, end - at);
            descriptor.packOperands(op, at, chunk);
            for (int done = 0; done < chunk; ) {
                int run = operation == null
                        ? compareAndSwapLoop(descriptor, target, op, words.offset(), done)
                        : start(descriptor, target, operation, words, done, chunk);
                words.advance(run);
                done += run;
            }
            rmaOps.awaitAtomics();
            descriptor.blockingError.throwIfPresent();
            descriptor.unpackResult(at, descriptor.bounceBuffer(1), chunk);
        }
    }

    /**
     * Starts one atomic on as many integers in the bounce buffer as the network takes, and returns their size in bytes.
     */
    private int start(
            RmaDescriptor descriptor, WindowPeer target, Operation operation, Cursor words, int done, int packed) {
        int width = descriptor.element.trueExtent();
        int count = (int) Math.min(Math.min(words.length(), packed - done) / width, atomics.maxWords(operation, width));
        long results = descriptor.incoming > 0 ? descriptor.bounceBuffer(1) + done : 0;
        target.channel()
                .rmaOps()
                .startAtomic(
                        target.atomics(),
                        operation,
                        width,
                        words.offset(),
                        count,
                        descriptor.bounceBuffer(0) + done,
                        results,
                        descriptor.blockingError);
        return count * width;
    }

    /**
     * Updates one integer with its operand in the bounce buffer. The first swap guesses the old value, and so also
     * serves as the read.
     */
    private static int compareAndSwapLoop(RmaDescriptor descriptor, WindowPeer target, Op op, long offset, int done) {
        PendingRmaOps rmaOps = target.channel().rmaOps();
        Kernel kernel = Kernels.of(descriptor.element, op);
        int width = descriptor.element.trueExtent();
        long operand = UnsafeMemory.getBits(descriptor.bounceBuffer(0) + done, width);
        long old = descriptor.bounceBuffer(1) + done;
        long pair = descriptor.bounceBuffer(2);
        for (long expected = 0; ; expected = UnsafeMemory.getBits(old, width)) {
            UnsafeMemory.putBits(pair, width, kernel.combine(expected, operand));
            UnsafeMemory.putBits(pair + width, width, expected);
            rmaOps.startAtomic(
                    target.atomics(),
                    Operation.COMPARE_AND_SWAP,
                    width,
                    offset,
                    1,
                    pair,
                    old,
                    descriptor.blockingError);
            rmaOps.awaitAtomics();
            descriptor.blockingError.throwIfPresent();
            if (UnsafeMemory.getBits(old, width) == expected) {
                return width;
            }
        }
    }
}
