package io.oriel.am;

import static io.oriel.progress.MalformedMessageException.require;

import io.oriel.accumulate.IndexedAccumulator;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.progress.MessageBuffer;
import io.oriel.transport.Transport;

/** The indexed operation that an {@link AmHandler} is carrying out. One thread uses it at a time, and reuses it. */
final class IndexedAmOperation {
    private long[] offsets = {};
    private int blocks;
    private long blockBytes;
    private long data;
    private long low;
    private long high;

    /** Writes the offsets of some blocks into a message. */
    static void writeOffsets(long to, int width, long[] offsets, int first, int end) {
        for (int i = first; i < end; i++) {
            if (width == Integer.BYTES) {
                UnsafeMemory.putInt(to + (long) (i - first) * Integer.BYTES, (int) offsets[i]);
            } else {
                UnsafeMemory.putLong(to + (long) (i - first) * Long.BYTES, offsets[i]);
            }
        }
    }

    /** Reads and checks the operation whose body is at an offset of a batch, and returns the offset of its end. */
    int read(MessageBuffer batch, int body, AmOpcode opcode, PredefinedType type) {
        long count = batch.getLong(body);
        blockBytes = batch.getLong(body + AmFormat.FIRST_VALUE);
        long width = batch.getLong(body + AmFormat.SECOND_VALUE);
        require(
                count > 0 && count <= Transport.MAX_MESSAGE_BYTES && (width == Integer.BYTES || width == Long.BYTES),
                "an indexed operation's list is malformed");
        require(
                blockBytes > 0
                        && blockBytes <= Transport.MAX_MESSAGE_BYTES
                        && blockBytes % type.trueExtent() == 0
                        && (opcode != AmOpcode.INDEXED_COMPARE_AND_SWAP || blockBytes == type.trueExtent()),
                "an indexed operation's blocks have a wrong size");
        blocks = (int) count;
        int list = body + AmFormat.FIXED_BODY_BYTES;
        long length = count * width + opcode.dataBytes(bytes());
        long from = batch.address(list, length);
        data = from + count * width;
        readOffsets(from, width);
        return list + (int) length;
    }

    private void readOffsets(long from, long width) {
        if (offsets.length < blocks) {
            offsets = new long[2 * Integer.highestOneBit(blocks)];
        }
        long least = Long.MAX_VALUE;
        long most = 0;
        for (int i = 0; i < blocks; i++) {
            long offset = width == Integer.BYTES
                    ? Integer.toUnsignedLong(UnsafeMemory.getInt(from + (long) i * Integer.BYTES))
                    : UnsafeMemory.getLong(from + (long) i * Long.BYTES);
            offsets[i] = offset;
            least = Math.min(least, offset);
            most = Math.max(most, offset);
        }
        require(least >= 0 && most <= Long.MAX_VALUE - blockBytes, "an indexed operation's offset is in no window");
        low = least;
        high = most + blockBytes;
    }

    /** Returns the size of all blocks together. */
    long bytes() {
        return blocks * blockBytes;
    }

    /** Returns the offset of the lowest byte of any block. */
    long low() {
        return low;
    }

    /** Returns the offset after the highest byte of any block. */
    long high() {
        return high;
    }

    /** Carries the operation out on a window that exposes all its blocks, and stores what it fetches at an address. */
    void apply(ExposedWindow window, AmOpcode opcode, PredefinedType type, Op op, long fetched) {
        IndexedAccumulator accumulator = window.accumulator().indexed();
        long base = window.base();
        switch (opcode) {
            case INDEXED_PUT -> Copy.indexed(null, data, null, null, base, offsets, 0, blocks, blockBytes);
            case INDEXED_GET -> Copy.indexed(null, base, offsets, null, fetched, null, 0, blocks, blockBytes);
            case INDEXED_COMPARE_AND_SWAP -> {
                Kernels.checkCompareAndSwap(type);
                accumulator.compareAndSwap(
                        window.rank(),
                        window.stateAddress(),
                        type,
                        data,
                        data + bytes(),
                        base,
                        offsets,
                        0,
                        blocks,
                        fetched);
            }
            default ->
                accumulator.combine(
                        window.rank(),
                        window.stateAddress(),
                        type,
                        opcode.carriesData() ? op : Op.NO_OP,
                        data,
                        base,
                        offsets,
                        0,
                        blocks,
                        blockBytes,
                        fetched);
        }
    }
}
