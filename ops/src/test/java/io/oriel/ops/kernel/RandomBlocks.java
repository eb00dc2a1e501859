package io.oriel.ops.kernel;

import io.oriel.datatype.layout.BlockAction;
import io.oriel.ops.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.SplittableRandom;

/**
 * A series of blocks of random elements, at random alignments and with random bytes between them. Strides are in bytes.
 */
record RandomBlocks(TypeAndOp key, int fromStride, int toStride, int elements, int blocks) {
    static RandomBlocks contiguous(TypeAndOp key, int elements) {
        return new RandomBlocks(key, 0, 0, elements, 1);
    }

    void check(SplittableRandom random) {
        check(Kernels.of(key.type(), key.op()), random);
    }

    /** Fails unless the action does what the model does, and changes no other byte on either side. */
    void check(BlockAction action, SplittableRandom random) {
        int span = key.type().trueExtent();
        int margin = 64 + blocks * Math.max(Math.abs(fromStride), Math.abs(toStride));
        int size = 2 * margin + 64 + elements * span;
        int from = margin + (random.nextBoolean() ? random.nextInt(64) : 0);
        int to = margin + (random.nextBoolean() ? random.nextInt(64) : span * random.nextInt(4));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment source = arena.allocate(size, 64);
            MemorySegment target = arena.allocate(size, 64);
            ByteBuffer operands = fill(source, from, fromStride, random);
            ByteBuffer expected = fill(target, to, toStride, random);

            action.apply(
                    source.address() + from,
                    fromStride,
                    target.address() + to,
                    toStride,
                    (long) elements * span,
                    blocks);

            ByteBuffer actual = target.asByteBuffer().order(ByteOrder.nativeOrder());
            for (int i = 0; i < blocks * elements; i++) {
                int at = to + offset(i, toStride);
                OpModel.apply(key.type(), key.op(), operands, from + offset(i, fromStride), expected, at);
                if (key.op() != Op.REPLACE && key.op() != Op.NO_OP) {
                    OpModel.canonicalize(key.type(), expected, at);
                    OpModel.canonicalize(key.type(), actual, at);
                }
            }
            int wrong = expected.mismatch(actual);
            if (wrong >= 0) {
                throw new AssertionError("%s from %d to %d: byte %d is %d, not %d"
                        .formatted(this, from, to, wrong, actual.get(wrong), expected.get(wrong)));
            }
            if (operands.mismatch(source.asByteBuffer()) >= 0) {
                throw new AssertionError(this + " changed its operands");
            }
        }
    }

    private ByteBuffer fill(MemorySegment memory, int start, int stride, SplittableRandom random) {
        byte[] bytes = new byte[(int) memory.byteSize()];
        random.nextBytes(bytes);
        ByteBuffer copy = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
        for (int i = 0; i < blocks * elements; i++) {
            OpModel.randomize(key.type(), copy, start + offset(i, stride), random);
        }
        memory.copyFrom(MemorySegment.ofArray(bytes));
        return copy;
    }

    private int offset(int element, int stride) {
        return element / elements * stride + element % elements * key.type().trueExtent();
    }
}
