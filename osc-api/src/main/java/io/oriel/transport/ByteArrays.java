package io.oriel.transport;

import java.nio.ByteBuffer;
import java.util.List;

/** Joins several byte arrays into one for an all-gather, and splits them again. */
public final class ByteArrays {
    private ByteArrays() {}

    /** Returns one array with the number of parts, and then each part after its length. */
    public static byte[] join(List<byte[]> parts) {
        int length = Integer.BYTES;
        for (byte[] part : parts) {
            length += Integer.BYTES + part.length;
        }
        ByteBuffer joined = ByteBuffer.allocate(length).putInt(parts.size());
        for (byte[] part : parts) {
            joined.putInt(part.length).put(part);
        }
        return joined.array();
    }

    /** Returns what {@link #join} would write for the parts of two of its results together. */
    public static byte[] concat(byte[] first, byte[] second) {
        return ByteBuffer.allocate(first.length + second.length - Integer.BYTES)
                .put(first)
                .put(second, Integer.BYTES, second.length - Integer.BYTES)
                .putInt(
                        0,
                        ByteBuffer.wrap(first).getInt()
                                + ByteBuffer.wrap(second).getInt())
                .array();
    }

    /** Reads the parts that {@link #join} wrote. */
    public static byte[][] split(byte[] joined) {
        return split(ByteBuffer.wrap(joined));
    }

    /** Does the same from a buffer's position on. */
    public static byte[][] split(ByteBuffer joined) {
        byte[][] parts = new byte[joined.getInt()][];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = new byte[joined.getInt()];
            joined.get(parts[i]);
        }
        return parts;
    }
}
