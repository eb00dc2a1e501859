package io.oriel.wireup;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The kernel's random bytes. {@code SecureRandom} reads the same source, but takes far longer to load. */
public final class RandomBytes {
    private RandomBytes() {}

    public static byte[] read(int count) {
        try (var random = new DataInputStream(new FileInputStream("/dev/urandom"))) {
            byte[] bytes = new byte[count];
            random.readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
