package io.oriel.transport;

import io.oriel.error.OrielException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One worker's bounce buffers, through which a read or write reaches memory that the transport cannot use directly. Each
 * is allocated and registered on first use, and kept. There are four sizes. Any thread may call this class.
 */
public final class BouncePool {
    /** The size of the largest buffers. A longer transfer is split, so that copying overlaps with the transport's work. */
    public static final int MAX_BYTES = 256 << 10;

    private static final int SIZES = 4;
    private static final int MAX_BUFFERS_OF_A_SIZE = 256;
    private static final int MAX_BYTES_OF_A_SIZE = 8 << 20;

    /** After a failed registration, no buffer is added for this many ticks. */
    private static final int TICKS_AFTER_FAILURE = 20;

    private static final int PAGE_BYTES = 4096;

    /** One buffer. The memory is freed with the pool. */
    public record BounceBuffer(long address, int size, MemoryRegion region) {}

    private final RegistrationCache.Registrar registrar;
    private final List<MemorySegment> memory = new ArrayList<>();
    private final List<ArrayDeque<BounceBuffer>> free = new ArrayList<>();
    private final int[] allocated = new int[SIZES];
    private int ticksToWait;

    public BouncePool(RegistrationCache.Registrar registrar) {
        this.registrar = registrar;
        for (int i = 0; i < SIZES; i++) {
            free.add(new ArrayDeque<>());
        }
    }

    /** Returns a buffer for up to {@link #MAX_BYTES}, or null if none is free and none can be added. */
    public synchronized @Nullable BounceBuffer acquire(int bytes) {
        int index = indexOf(bytes);
        BounceBuffer buffer = free.get(index).poll();
        int size = MAX_BYTES >> (2 * index);
        if (buffer != null
                || ticksToWait > 0
                || allocated[index] == Math.min(MAX_BUFFERS_OF_A_SIZE, MAX_BYTES_OF_A_SIZE / size)) {
            return buffer;
        }
        // The buffer starts in the middle of a page, because a copy is slow if its two sides nearly match within a
        // page.
        MemorySegment pages = Arena.ofAuto().allocate(size + PAGE_BYTES / 2, PAGE_BYTES);
        long address = pages.address() + PAGE_BYTES / 2;
        try {
            buffer = new BounceBuffer(address, size, registrar.register(address, size, Transport.Access.READ_WRITE));
            memory.add(pages);
            allocated[index]++;
        } catch (OrielException e) {
            System.getLogger("io.oriel").log(System.Logger.Level.DEBUG, "data travels in messages instead", e);
            ticksToWait = TICKS_AFTER_FAILURE;
        }
        return buffer;
    }

    public synchronized void release(BounceBuffer buffer) {
        free.get(indexOf(buffer.size())).push(buffer);
    }

    /** Tells whether any buffer for that many bytes exists, so that waiting for one can end. */
    public synchronized boolean hasAny(int bytes) {
        return allocated[indexOf(bytes)] > 0;
    }

    synchronized void tick() {
        ticksToWait = Math.max(0, ticksToWait - 1);
    }

    private static int indexOf(int bytes) {
        int index = 0;
        while (index < SIZES - 1 && bytes <= MAX_BYTES >> (2 * index + 2)) {
            index++;
        }
        return index;
    }
}
