package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import java.lang.ref.Reference;

/** Copies part of a packed stream out of a typed buffer, or into one. */
enum Packing {
    PACK,
    UNPACK;

    private record Cursors(LayoutCursor typed, LayoutCursor packed) {}

    private static final ThreadLocal<Cursors> CURSORS =
            ThreadLocal.withInitial(() -> new Cursors(new LayoutCursor(), new LayoutCursor()));

    long copy(TypeMap type, Object buffer, long count, long position, Object chunk, long chunkOffset, long maxBytes) {
        long bytes = bytesToCopy(type.bytes(count), position, maxBytes);
        if (bytes == 0) {
            return 0;
        }
        long address = Buffers.address(buffer, type.low(count), type.high(count), this == UNPACK);
        long chunkAddress = Buffers.address(chunk, chunkOffset, chunkOffset + bytes, this == PACK);
        Object base = address == Buffers.UNPINNED ? buffer : null;
        Object chunkBase = chunkAddress == Buffers.UNPINNED ? chunk : null;
        Cursors cursors = CURSORS.get();
        Cursor typed = cursors.typed.over(type, count, address).seek(position);
        Cursor packed = cursors.packed.overContiguous(chunkAddress + chunkOffset, bytes);
        try {
            if (this == PACK) {
                Copy.layouts(base, typed, chunkBase, packed, bytes);
            } else {
                type.checkNoOverlap(count);
                Copy.layouts(chunkBase, packed, base, typed, bytes);
            }
        } finally {
            Reference.reachabilityFence(buffer);
            Reference.reachabilityFence(chunk);
        }
        return bytes;
    }

    private static long bytesToCopy(long streamBytes, long position, long maxBytes) {
        if (position < 0 || position > streamBytes) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "position " + position + " is outside the packed stream of " + streamBytes + " bytes");
        }
        if (maxBytes < 0) {
            throw new OrielException(ErrorClass.COUNT, "maxBytes " + maxBytes + " is negative");
        }
        return Math.min(maxBytes, streamBytes - position);
    }
}
