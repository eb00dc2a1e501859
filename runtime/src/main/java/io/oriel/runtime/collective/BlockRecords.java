package io.oriel.runtime.collective;

import io.oriel.datatype.layout.TypedBuffer;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * A series of blocks in scratch memory, which other ranks forward without knowing their types or lengths. The record of a <em>short</em> block has
 * its length (8 bytes) and its data. That of a long block has only its length, and its data travels in a message of its own. The sender's length decides
 * whether a block is short, because a receiver may have a larger buffer.
 */
final class BlockRecords {
    private final Schedule schedule;
    private final long shortBytes;
    private final MemorySegment memory;

    BlockRecords(Schedule schedule, long shortBytes, int mostRecords) {
        this.schedule = schedule;
        this.shortBytes = shortBytes;
        memory = schedule.scratch(room(mostRecords));
    }

    boolean isShort(TypedBuffer block) {
        return block.bytes() <= shortBytes;
    }

    /** Returns the most bytes that some records can take. */
    long room(int records) {
        return records * (Long.BYTES + shortBytes);
    }

    TypedBuffer range(long from, long to) {
        return TypedBuffer.ofNative(memory, from, to - from);
    }

    /** Writes a block's record at an offset, and returns the offset after it. */
    long write(long offset, TypedBuffer block) {
        memory.set(ValueLayout.JAVA_LONG_UNALIGNED, offset, block.bytes());
        if (isShort(block) && block.bytes() > 0) {
            block.pack(0, memory.address() + offset + Long.BYTES, block.bytes());
        }
        return skip(offset, 1);
    }

    /** Checks a record from some rank, and stores its data if it is short. It returns the part of the buffer that the block fills. */
    TypedBuffer read(long offset, TypedBuffer receiveBuffer, int source) {
        long bytes = memory.get(ValueLayout.JAVA_LONG_UNALIGNED, offset);
        schedule.checkLength(bytes, receiveBuffer, source);
        if (bytes > 0 && bytes <= shortBytes) {
            receiveBuffer.unpack(0, memory.address() + offset + Long.BYTES, bytes);
        }
        return receiveBuffer.prefix(bytes);
    }

    /** Returns the offset that lies some records after another. */
    long skip(long offset, int records) {
        long at = offset;
        for (int i = 0; i < records; i++) {
            long bytes = memory.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
            at += Long.BYTES + (bytes <= shortBytes ? bytes : 0);
        }
        return at;
    }

    /** Copies some records, and returns the offset after the copy. */
    long copy(long from, long to, int records) {
        long bytes = skip(from, records) - from;
        MemorySegment.copy(memory, from, memory, to, bytes);
        return to + bytes;
    }
}
