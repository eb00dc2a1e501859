package io.oriel.check.log;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Collects numbers and texts. A number takes seven bits in each byte, with its sign in the lowest bit. */
public final class LogWriter {
    private static final int LONGEST_NUMBER = 10;

    private byte[] bytes = new byte[256];
    private int length;

    public LogWriter add(long number) {
        reserve(LONGEST_NUMBER);
        long rest = number << 1 ^ number >> 63;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            bytes[length++] = (byte) (rest | 0x80);
        }
        bytes[length++] = (byte) rest;
        return this;
    }

    public LogWriter add(boolean flag) {
        return add(flag ? 1 : 0);
    }

    public LogWriter add(Enum<?> constant) {
        return add(constant.ordinal());
    }

    public LogWriter add(int[] numbers) {
        add(numbers.length);
        for (int number : numbers) {
            add(number);
        }
        return this;
    }

    public LogWriter add(String text) {
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        add(encoded.length).reserve(encoded.length);
        System.arraycopy(encoded, 0, bytes, length, encoded.length);
        length += encoded.length;
        return this;
    }

    public int length() {
        return length;
    }

    /** Returns what has been added, and starts afresh. */
    public byte[] take() {
        byte[] taken = Arrays.copyOf(bytes, length);
        length = 0;
        return taken;
    }

    private void reserve(int more) {
        if (bytes.length - length < more) {
            bytes = Arrays.copyOf(bytes, Math.addExact(length + length / 2, more));
        }
    }
}
