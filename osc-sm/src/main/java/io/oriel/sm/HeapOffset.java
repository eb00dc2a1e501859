package io.oriel.sm;

import java.nio.ByteBuffer;

/**
 * The position of memory in its owner's heap file. It names a chunk, which peers map whole, and an offset in that
 * chunk.
 */
record HeapOffset(long chunkOffset, long chunkBytes, long offset) {
    static final int BYTES = 3 * Long.BYTES;

    static HeapOffset read(ByteBuffer from) {
        return new HeapOffset(from.getLong(), from.getLong(), from.getLong());
    }

    ByteBuffer write(ByteBuffer to) {
        return to.putLong(chunkOffset).putLong(chunkBytes).putLong(offset);
    }
}
