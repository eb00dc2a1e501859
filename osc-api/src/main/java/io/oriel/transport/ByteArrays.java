package io.oriel.transport;

import io.oriel.error.ErrorClass;
import java.nio.ByteBuffer;
import java.util.List;

/** The encodings that messages and collective exchanges share. */
public final class ByteArrays {
    private ByteArrays() {}

    /** Returns byte strings as one, each behind its length. */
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

    /** Reads what {@link #join} made. */
    public static byte[][] split(ByteBuffer joined) {
        byte[][] parts = new byte[joined.getInt()][];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = new byte[joined.getInt()];
            joined.get(parts[i]);
        }
        return parts;
    }

    public static ErrorClass errorClass(int code) {
        for (ErrorClass errorClass : ErrorClass.values()) {
            if (errorClass.code() == code) {
                return errorClass;
            }
        }
        return ErrorClass.OTHER;
    }
}
