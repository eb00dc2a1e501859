package io.oriel.am;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.operand.Operand;
import io.oriel.operand.Stager;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Where the data that a channel has asked for is to go, oldest first. The channel's lock holder adds; whoever drives
 * progress delivers.
 */
final class PendingFetches {
    private static final int CAPACITY = 1024;

    private static final class Fetch {
        final Operand to = new Operand();
        PredefinedType element = PredefinedType.BYTE;
        long position;
        int bytes;

        @Nullable
        ErrorSink errors;
    }

    private final @Nullable Fetch[] ring = new Fetch[CAPACITY];
    private final AtomicLong added = new AtomicLong();
    private final AtomicLong delivered = new AtomicLong();

    boolean isFull() {
        return added.get() - delivered.get() == CAPACITY;
    }

    void add(
            @Nullable Object buffer,
            long address,
            long count,
            TypeMap type,
            PredefinedType element,
            long position,
            int bytes,
            ErrorSink errors) {
        long sequence = added.get();
        int index = (int) sequence & (CAPACITY - 1);
        Fetch fetch = ring[index];
        if (fetch == null) {
            fetch = reuseOrAllocate();
            ring[index] = fetch;
        }
        fetch.to.set(buffer, address, count, type);
        fetch.element = element;
        fetch.position = position;
        fetch.bytes = bytes;
        fetch.errors = errors;
        added.setRelease(sequence + 1);
    }

    /** Takes the entry that was delivered last, so that a series of blocking calls needs only one entry. */
    private Fetch reuseOrAllocate() {
        int last = (int) (delivered.get() - 1) & (CAPACITY - 1);
        Fetch spare = ring[last];
        ring[last] = null;
        return spare != null ? spare : new Fetch();
    }

    /** Delivers the body of a reply. Returns false if it does not fit what was asked for. */
    boolean deliver(long at, long end, Stager stager) {
        while (at < end) {
            long sequence = delivered.get();
            if (sequence == added.get()) {
                return false;
            }
            Fetch fetch = Objects.requireNonNull(ring[(int) sequence & (CAPACITY - 1)]);
            if (UnsafeMemory.getByte(at++) == AmOpcode.SERVED) {
                if (fetch.bytes > end - at) {
                    return false;
                }
                try {
                    if (fetch.bytes > 0) {
                        stager.unpack(fetch.to, fetch.element, fetch.position, at, fetch.bytes);
                    }
                } catch (OrielException closedMeanwhile) {
                    Objects.requireNonNull(fetch.errors).record(closedMeanwhile);
                }
                at += fetch.bytes;
            } else if (RangeError.BYTES <= end - at) {
                Objects.requireNonNull(fetch.errors).record(RangeError.read(at));
                at += RangeError.BYTES;
            } else {
                return false;
            }
            fetch.to.clear();
            fetch.errors = null;
            delivered.setRelease(sequence + 1);
        }
        return true;
    }
}
