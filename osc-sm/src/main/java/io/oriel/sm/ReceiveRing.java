package io.oriel.sm;

import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Transport;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A process's ring of incoming messages, in its shareable memory. Any thread of any process on the node may send; one
 * thread of the owner receives at a time. One ring a process, not one a pair, keeps memory and polling linear.
 *
 * <pre>
 *    0  tail      messages claimed; senders advance it by compare-and-swap
 *  128  head      messages consumed; senders cache it
 *  136  taken     the head, or one more while a message is being served
 *  256  doorbell  the futex on which the owner's progress thread sleeps
 *  384  cookie    tells this ring from whatever else a wrong process id might lead to
 *  392  left      set once the owner's program is done
 *  400  senders   how many other processes have connected to the ring and not yet closed
 *  512  cells     each: stamp (8), sender (4), length (4), message
 * </pre>
 *
 * <p>A sender publishes a cell by storing its position plus one as the stamp, so the receiver never writes to a cell,
 * and a short message travels in one cache line.
 */
final class ReceiveRing {
    private static final int SLOTS = 128;
    private static final long TAIL = 0;
    private static final long HEAD = 128;
    private static final long TAKEN = 136;
    private static final long FUTEX = 256;
    private static final long COOKIE = 384;
    private static final long FINALIZED = 392;
    private static final long SENDERS = 400;
    private static final long FIRST_SLOT = 512;

    private static final long SENDER = 8;
    private static final long LENGTH = 12;
    private static final long MESSAGE = 16;
    private static final long SLOT_BYTES = Transport.MAX_MESSAGE_BYTES + 128;

    static final long BYTES = FIRST_SLOT + SLOTS * SLOT_BYTES;

    private static final int AWAKE = 0;
    private static final int ASLEEP = 1;
    private static final int SIGNALLED = 2;

    /** Bounds one poll, so that a waiter gets back to its own condition. */
    private static final int MESSAGES_PER_POLL = 16;

    private final long base;

    /** A head seen earlier. Racy among senders, and harmless: an old value only makes the ring look fuller. */
    private final AtomicLong knownHead = new AtomicLong();

    ReceiveRing(long base) {
        this.base = base;
    }

    boolean trySend(int sender, long address, int length) {
        long position = UnsafeMemory.getLongVolatile(base + TAIL);
        while (true) {
            if (position - knownHead.getAcquire() >= SLOTS) {
                long head = UnsafeMemory.getLongVolatile(base + HEAD);
                if (position - head >= SLOTS) {
                    return false;
                }
                knownHead.setRelease(head);
            }
            long seen = UnsafeMemory.compareAndExchangeLong(base + TAIL, position, position + 1);
            if (seen == position) {
                break;
            }
            position = seen;
        }
        long cell = slot(position);
        UnsafeMemory.copy(address, cell + MESSAGE, length);
        UnsafeMemory.putInt(cell + SENDER, sender);
        UnsafeMemory.putInt(cell + LENGTH, length);
        UnsafeMemory.putLongRelease(cell, position + 1);
        return true;
    }

    int receive(Transport.Receiver receiver) {
        long head = UnsafeMemory.getLong(base + HEAD);
        int received = 0;
        while (received < MESSAGES_PER_POLL && UnsafeMemory.getLongVolatile(slot(head)) == head + 1) {
            long cell = slot(head);
            UnsafeMemory.putLongRelease(base + TAKEN, head + 1);
            try {
                receiver.receive(
                        UnsafeMemory.getInt(cell + SENDER), cell + MESSAGE, UnsafeMemory.getInt(cell + LENGTH));
            } finally {
                UnsafeMemory.putLongRelease(base + HEAD, ++head);
            }
            received++;
        }
        return received;
    }

    boolean isBeingHandled() {
        return UnsafeMemory.getLongVolatile(base + TAKEN) != UnsafeMemory.getLongVolatile(base + HEAD);
    }

    boolean isEmpty() {
        return UnsafeMemory.getLongVolatile(base + HEAD) == UnsafeMemory.getLongVolatile(base + TAIL);
    }

    /** Sleeps unless there are messages. A sender claims its cell before it rings, so one of the two sees the other. */
    void awaitMessages(long nanos) {
        try {
            if (UnsafeMemory.compareAndSetInt(base + FUTEX, AWAKE, ASLEEP) && isEmpty()) {
                Syscalls.futexWait(base + FUTEX, ASLEEP, nanos);
            }
        } finally {
            UnsafeMemory.putIntVolatile(base + FUTEX, AWAKE);
        }
    }

    /** Ends the current sleep, or else the next. */
    void signal() {
        int state;
        do {
            state = UnsafeMemory.getIntVolatile(base + FUTEX);
        } while (state != SIGNALLED && !UnsafeMemory.compareAndSetInt(base + FUTEX, state, SIGNALLED));
        if (state == ASLEEP) {
            Syscalls.futexWake(base + FUTEX);
        }
    }

    long cookie() {
        return UnsafeMemory.getLongVolatile(base + COOKIE);
    }

    void setCookie(long cookie) {
        UnsafeMemory.putLongRelease(base + COOKIE, cookie);
    }

    boolean isFinalized() {
        return UnsafeMemory.getIntVolatile(base + FINALIZED) != 0;
    }

    void markFinalized() {
        UnsafeMemory.putIntVolatile(base + FINALIZED, 1);
    }

    void countSenders(int change) {
        UnsafeMemory.getAndAddLong(base + SENDERS, change);
    }

    boolean hasSenders() {
        return UnsafeMemory.getLongVolatile(base + SENDERS) != 0;
    }

    /** Returns the ring's address in this process. */
    long base() {
        return base;
    }

    private long slot(long position) {
        return base + FIRST_SLOT + (position & (SLOTS - 1)) * SLOT_BYTES;
    }
}
