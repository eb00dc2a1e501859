package io.oriel.channel;

import io.oriel.error.OrielException;
import io.oriel.operand.Operand;
import io.oriel.progress.Waiting;
import io.oriel.spi.Region;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The reads and writes that a backend is carrying out for one channel. They end in any order. Any thread may call. */
public final class Directs {
    private static final int CAPACITY = 32;

    private final class Slot implements Region.Completion {
        /** The transfer's number, or 0 while the slot is free. */
        final AtomicLong ticket = new AtomicLong();

        @SuppressWarnings("UnusedVariable") // It keeps the memory reachable.
        @Nullable
        Object buffer;

        @Nullable
        Faults faults;

        @Override
        public void completed(@Nullable OrielException failure) {
            if (failure != null) {
                Objects.requireNonNull(faults).record(failure);
            }
            buffer = null;
            ticket.set(0);
            inFlight.decrementAndGet();
        }
    }

    private final int process;
    private final Waiting waiting;
    private final Slot[] slots = new Slot[CAPACITY];
    private final AtomicLong issued = new AtomicLong();
    private final AtomicInteger inFlight = new AtomicInteger();

    Directs(int process, Waiting waiting) {
        this.process = process;
        this.waiting = waiting;
        Arrays.setAll(slots, _ -> new Slot());
    }

    /** Starts a read or write. Returns false if it turns out that the region takes none of that size. */
    public boolean start(
            boolean write, Region region, long offset, Operand local, long address, long bytes, Faults faults) {
        Slot slot = claim();
        slot.buffer = local.buffer();
        slot.faults = faults;
        for (long wait = 0; bytes >= region.directBytes(); wait = waiting.pauseForReply(wait, process)) {
            if (write ? region.tryWrite(address, offset, bytes, slot) : region.tryRead(address, offset, bytes, slot)) {
                return true;
            }
        }
        slot.completed(null);
        return false;
    }

    /** Returns once the transfers started so far have ended. */
    public void await() {
        if (inFlight.get() > 0) {
            long ticket = ticket();
            for (long wait = 0; !isDone(ticket); ) {
                wait = waiting.pauseForReply(wait, process);
            }
        }
    }

    long ticket() {
        return issued.get();
    }

    boolean isDone(long ticket) {
        if (inFlight.get() > 0) {
            for (Slot slot : slots) {
                long pending = slot.ticket.get();
                if (pending != 0 && pending <= ticket) {
                    return false;
                }
            }
        }
        return true;
    }

    private Slot claim() {
        long ticket = issued.incrementAndGet();
        for (long wait = 0; ; wait = waiting.pauseForReply(wait, process)) {
            for (Slot slot : slots) {
                if (slot.ticket.get() == 0 && slot.ticket.compareAndSet(0, ticket)) {
                    inFlight.incrementAndGet();
                    return slot;
                }
            }
        }
    }
}
