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

    private static final class Delivery {
        final Operand to = new Operand();
        PredefinedType element = PredefinedType.BYTE;
        long position;
        int bytes;

        @Nullable
        ErrorSink errors;
    }

    private final @Nullable Delivery[] ring = new Delivery[CAPACITY];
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
        Delivery delivery = ring[index];
        if (delivery == null) {
            delivery = reuseOrAllocate();
            ring[index] = delivery;
        }
        delivery.to.set(buffer, address, count, type);
        delivery.element = element;
        delivery.position = position;
        delivery.bytes = bytes;
        delivery.errors = errors;
        added.setRelease(sequence + 1);
    }

    /** Takes the entry that was delivered last, so that a series of blocking calls needs only one entry. */
    private Delivery reuseOrAllocate() {
        int last = (int) (delivered.get() - 1) & (CAPACITY - 1);
        Delivery spare = ring[last];
        ring[last] = null;
        return spare != null ? spare : new Delivery();
    }

    /** Delivers the body of a reply. Returns false if it does not fit what was asked for. */
    boolean deliver(long at, long end, Stager stager) {
        while (at < end) {
            long sequence = delivered.get();
            if (sequence == added.get()) {
                return false;
            }
            Delivery delivery = Objects.requireNonNull(ring[(int) sequence & (CAPACITY - 1)]);
            if (UnsafeMemory.getByte(at++) == AmOpcode.SERVED) {
                if (delivery.bytes > end - at) {
                    return false;
                }
                try {
                    if (delivery.bytes > 0) {
                        stager.unpack(delivery.to, delivery.element, delivery.position, at, delivery.bytes);
                    }
                } catch (OrielException closedMeanwhile) {
                    Objects.requireNonNull(delivery.errors).record(closedMeanwhile);
                }
                at += delivery.bytes;
            } else if (RangeError.BYTES <= end - at) {
                Objects.requireNonNull(delivery.errors).record(RangeError.read(at));
                at += RangeError.BYTES;
            } else {
                return false;
            }
            delivery.to.clear();
            delivery.errors = null;
            delivered.setRelease(sequence + 1);
        }
        return true;
    }
}
