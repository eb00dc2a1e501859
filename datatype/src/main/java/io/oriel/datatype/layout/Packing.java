package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import java.lang.ref.Reference;

/** Checks and carries out the {@code pack} and {@code unpack} calls of a datatype. */
enum Packing {
    PACK,
    UNPACK;

    private static final ThreadLocal<TypedBuffer> TYPED = ThreadLocal.withInitial(TypedBuffer::new);

    long copy(TypeMap type, Object buffer, long count, long position, Object chunk, long chunkOffset, long maxBytes) {
        long bytes = bytesToCopy(type.bytes(count), position, maxBytes);
        if (bytes == 0) {
            return 0;
        }
        long address = Buffers.address(buffer, type.low(count), type.high(count), this == UNPACK);
        long chunkAddress = Buffers.address(chunk, chunkOffset, chunkOffset + bytes, this == PACK);
        Object chunkBase = chunkAddress == Buffers.UNPINNED ? chunk : null;
        TypedBuffer typed = TYPED.get().set(buffer, address, count, type);
        try {
            if (this == PACK) {
                typed.pack(position, chunkBase, chunkAddress + chunkOffset, bytes);
            } else {
                type.checkNoOverlap(count);
                typed.unpack(position, chunkBase, chunkAddress + chunkOffset, bytes);
            }
        } finally {
            typed.clear();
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
