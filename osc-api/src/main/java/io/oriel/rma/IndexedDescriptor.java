package io.oriel.rma;

import io.oriel.am.IndexedTransfer;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.ops.Op;
import io.oriel.stats.RmaOp;
import org.jspecify.annotations.Nullable;

/**
 * Describes one checked indexed call, together with the {@link RmaDescriptor} that owns it. That descriptor has the call's buffers,
 * and describes one of its blocks.
 */
final class IndexedDescriptor implements IndexedTransfer {
    final RmaDescriptor call;
    final IndexList list = new IndexList();

    /** The expected values of a compare-and-swap. */
    final TypedBuffer compare = new TypedBuffer();

    IndexedDescriptor(RmaDescriptor call) {
        this.call = call;
    }

    void release() {
        compare.clear();
        list.clear();
        call.release();
    }

    /** Returns the distance between two blocks in the call's buffers. */
    long blockExtent() {
        return call.targetCount * call.targetType.extent();
    }

    /** Returns the position of a block in the call's index arrays. */
    long indexOf(int block) {
        return position(block) / blockExtent();
    }

    /** Returns the offset of a block in the call's buffers. */
    long position(int block) {
        return list.positions == null ? block * blockExtent() : list.positions[block];
    }

    /** Returns a descriptor for one block, as an operation of its own. */
    RmaDescriptor describeBlock(int block) {
        RmaDescriptor part = RmaDescriptor.acquire(call.kind, call.targetType, call.targetCount);
        long position = position(block);
        part.isBlock = true;
        part.element = call.element;
        part.op = call.op;
        part.expected = call.expected;
        part.replacement = call.replacement;
        part.outgoing = call.outgoing;
        part.incoming = call.incoming;
        part.origin.set(call.origin).skip(position);
        part.result.set(call.result).skip(position);
        return part;
    }

    @Override
    public PredefinedType element() {
        return call.element;
    }

    @Override
    public Op op() {
        return call.op;
    }

    @Override
    public long blockBytes() {
        return call.bytes();
    }

    @Override
    public long[] offsets() {
        return list.offsets;
    }

    @Override
    public long @Nullable [] positions() {
        return list.positions;
    }

    @Override
    public void pack(int first, int end, long to) {
        call.origin.packBlocks(list.positions, to, null, first, end, blockBytes());
        if (call.kind == RmaOp.COMPARE_AND_SWAP) {
            compare.packBlocks(list.positions, to + (end - first) * blockBytes(), null, first, end, blockBytes());
        }
    }

    @Override
    public TypedBuffer result() {
        return call.result;
    }
}
