package io.oriel.sm;

import java.nio.ByteBuffer;

/** Where memory lies in its owner's heap file: in which chunk, which peers map whole, and where in that. */
record HeapOffset(long chunkOffset, long chunkBytes, long offset) {
    static final int BYTES = 3 * Long.BYTES;

    static HeapOffset read(ByteBuffer from) {
        return new HeapOffset(from.getLong(), from.getLong(), from.getLong());
    }

    ByteBuffer write(ByteBuffer to) {
        return to.putLong(chunkOffset).putLong(chunkBytes).putLong(offset);
    }
}
