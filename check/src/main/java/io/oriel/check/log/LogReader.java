package io.oriel.check.log;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Reads what a {@link LogWriter} has collected. */
public final class LogReader {
    private static final LogEvent[] EVENTS = LogEvent.values();

    private final byte[] bytes;
    private int position;

    public LogReader(byte[] bytes) {
        this.bytes = bytes;
    }

    public boolean hasNext() {
        return position < bytes.length;
    }

    public long next() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            byte part = bytes[position++];
            number |= (part & 0x7fL) << shift;
            if (part >= 0) {
                return number >>> 1 ^ -(number & 1);
            }
        }
    }

    public int nextInt() {
        return (int) next();
    }

    public boolean nextFlag() {
        return next() != 0;
    }

    public LogEvent nextEvent() {
        return EVENTS[nextInt()];
    }

    public int[] nextInts() {
        int[] numbers = new int[nextInt()];
        Arrays.setAll(numbers, _ -> nextInt());
        return numbers;
    }

    public String nextText() {
        int length = nextInt();
        position += length;
        return new String(bytes, position - length, length, StandardCharsets.UTF_8);
    }
}
