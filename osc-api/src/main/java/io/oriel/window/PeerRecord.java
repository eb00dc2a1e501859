package io.oriel.window;

import io.oriel.transport.ByteArrays;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * What other ranks need to know to access one rank's part of a window. A key is empty if the window does not need it, or if the rank has
 * failed to register the memory.
 *
 * @param base the address of the memory in its own process
 */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared.
record PeerRecord(
        long size, long unit, long base, byte[] smState, byte[] smData, byte[] networkData, byte[] networkState) {
    static final byte[] NO_KEY = {};

    byte[] toBytes() {
        byte[] keys = ByteArrays.join(List.of(smState, smData, networkData, networkState));
        return ByteBuffer.allocate(3 * Long.BYTES + keys.length)
                .putLong(size)
                .putLong(unit)
                .putLong(base)
                .put(keys)
                .array();
    }

    static PeerRecord read(byte[] bytes) {
        ByteBuffer from = ByteBuffer.wrap(bytes);
        long size = from.getLong();
        long unit = from.getLong();
        long base = from.getLong();
        byte[][] keys = ByteArrays.split(from);
        return new PeerRecord(size, unit, base, keys[0], keys[1], keys[2], keys[3]);
    }
}
