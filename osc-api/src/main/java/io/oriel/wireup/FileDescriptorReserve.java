package io.oriel.wireup;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A reserve of this process's descriptors. A fabric connects on first use, so a rank that has run out could not even tell
 * the others that it has: it gives up the reserve for that.
 */
public final class FileDescriptorReserve {
    /** For a connection each way, with the two peers of one round of a collective. */
    private static final int EACH_ROUND = 4;

    private static final Deque<FileInputStream> HELD = new ArrayDeque<>();
    private static int size;

    private FileDescriptorReserve() {}

    /** Sets enough aside for one collective call in a job. */
    static synchronized void reserve(int worldSize) {
        size = EACH_ROUND * (Integer.SIZE - Integer.numberOfLeadingZeros(worldSize));
        requireSpare();
    }

    /**
     * Checks that there are as many again as the reserve has, and refills that.
     *
     * @throws OrielException NO_MEM, after releasing the reserve
     */
    public static synchronized void requireSpare() {
        try {
            while (HELD.size() < 2 * size) {
                HELD.push(new FileInputStream("/dev/null"));
            }
            keep(size);
        } catch (IOException e) {
            keep(0);
            throw new OrielException(
                    ErrorClass.NO_MEM,
                    "the fabric's connections need %d free descriptors (see \"ulimit -n\"): %s"
                            .formatted(2 * size, e.getMessage()),
                    e);
        }
    }

    public static synchronized void release() {
        size = 0;
        keep(0);
    }

    private static void keep(int count) {
        while (HELD.size() > count) {
            try {
                HELD.pop().close();
            } catch (IOException _) {
                // The descriptor is released all the same.
            }
        }
    }
}
