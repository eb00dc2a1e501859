package io.oriel.accumulate;

import io.oriel.datatype.layout.BlockAction;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.LayoutZipper;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Applies an accumulate to any layout of addressable memory. Reusable, by one thread at a time. */
public final class LayoutAccumulator {
    /** The accumulate lock is let go after this many bytes, to give others a turn. */
    static final long TURN_BYTES = 3L << 18;

    private final BlockAction run = this::run;
    private final BlockAction singly = this::singly;

    private @Nullable LocalAccumulator accumulator;
    private int rank;
    private long control;
    private PredefinedType type = PredefinedType.BYTE;
    private Op op = Op.NO_OP;
    private long fetched;

    /** Names the target of the calls that follow. */
    public LayoutAccumulator at(LocalAccumulator accumulator, int rank, long control) {
        this.accumulator = accumulator;
        this.rank = rank;
        this.control = control;
        return this;
    }

    /**
     * Combines the next elements at one cursor into those at the other. Both give raw addresses.
     *
     * @param fetched where the old elements go, side by side; 0 if they are not wanted
     */
    public void combine(PredefinedType type, Op op, Cursor operands, Cursor elements, long bytes, long fetched) {
        this.type = type;
        this.op = op;
        this.fetched = fetched;
        LocalAccumulator exclusion = Objects.requireNonNull(accumulator);
        if (exclusion.goesWordByWord(type, bytes)) {
            LayoutZipper.walk(operands, elements, bytes, singly);
            return;
        }
        for (long done = 0; done < bytes; done += TURN_BYTES) {
            exclusion.beginRun(rank, control, type);
            try {
                LayoutZipper.walk(operands, elements, Math.min(TURN_BYTES, bytes - done), run);
            } finally {
                exclusion.endRun(control);
            }
        }
    }

    private void run(long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
        if (fetched != 0) {
            Kernels.of(type, Op.REPLACE).apply(to, toStride, fetched, blockBytes, blockBytes, blocks);
            fetched += blockBytes * blocks;
        }
        Kernels.of(type, op).apply(from, fromStride, to, toStride, blockBytes, blocks);
    }

    private void singly(long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
        LocalAccumulator exclusion = Objects.requireNonNull(accumulator);
        int width = type.span();
        for (long block = 0; block < blocks; block++) {
            if (fetched == 0
                    && exclusion.tryWords(type, op, from + block * fromStride, to + block * toStride, blockBytes)) {
                continue;
            }
            for (long at = 0; at < blockBytes; at += width) {
                long operand = UnsafeMemory.getBits(from + block * fromStride + at, width);
                long old = exclusion.fetchAndOp(rank, control, type, op, to + block * toStride + at, operand);
                if (fetched != 0) {
                    UnsafeMemory.putBits(fetched, width, old);
                    fetched += width;
                }
            }
        }
    }
}
