package io.oriel.wireup;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A reserve of open file descriptors. A network connects on first use, so a rank that has run out of descriptors could
 * not even tell the others about it. Such a rank closes the reserve, and can then report the error. All jobs of a process share the reserve.
 */
public final class FileDescriptorReserve {
    /** One round of a collective has two peers, and needs a connection in each direction with each. */
    private static final int EACH_ROUND = 4;

    private static final Deque<FileInputStream> HELD = new ArrayDeque<>();
    private static int size;
    private static int jobs;

    private FileDescriptorReserve() {}

    /** Reserves enough descriptors for one collective call in a job of the given size, until the job calls {@link #release}. */
    static synchronized void reserve(int worldSize) {
        jobs++;
        size = Math.max(size, EACH_ROUND * (Integer.SIZE - Integer.numberOfLeadingZeros(worldSize)));
        requireSpare();
    }

    /**
     * Refills the reserve, and checks that as many descriptors again are free.
     *
     * @throws OrielException NO_MEM if they are not, after releasing the reserve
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
        if (--jobs == 0) {
            size = 0;
            keep(0);
        }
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
