package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Endpoint;
import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A worker's ring of incoming messages, in its process's shared heap. Any thread of any process on the node may send, and one
 * thread of the owner receives at a time. Each worker has one ring, and not one for each sender, so that memory and
 * polling grow only linearly with the number of processes.
 *
 * <pre>
 *    0  tail       the number of slots claimed, which senders advance by compare-and-swap
 *  128  head       the number of messages consumed, which senders cache
 *  136  taken      the head, or one more while a message is being handled
 *  256  futex      the word on which the owner's progress thread sleeps
 *  384  cookie     a value that tells this ring from other memory that a wrong process id might lead to
 *  392  state      the ordinal of the owner's {@link Endpoint.State}
 *  512  slots      each has a stamp (8 bytes), the sender (4), the length (4) and the message
 * </pre>
 *
 * <p>A sender publishes a slot by storing the slot's position plus one as its stamp. The receiver therefore never
 * writes to a slot, and a short message travels in one cache line.
 */
final class ReceiveRing {
    private static final int SLOTS = 128;
    private static final long TAIL = 0;
    private static final long HEAD = 128;
    private static final long TAKEN = 136;
    private static final long FUTEX = 256;
    private static final long COOKIE = 384;
    private static final long STATE = 392;
    private static final long FIRST_SLOT = 512;

    private static final long SENDER = 8;
    private static final long LENGTH = 12;
    private static final long MESSAGE = 16;
    private static final long SLOT_BYTES = Transport.STANDARD_MESSAGE_BYTES + 128;

    static final long BYTES = FIRST_SLOT + SLOTS * SLOT_BYTES;

    private static final int AWAKE = 0;
    private static final int ASLEEP = 1;
    private static final int SIGNALLED = 2;

    /** This limit bounds one poll, so that a waiting thread gets back to its own condition. */
    private static final int MESSAGES_PER_POLL = 16;

    private static final Endpoint.State[] STATES = Endpoint.State.values();

    private final long base;

    /**
     * An earlier value of the head. Senders race on it, which is harmless because an old value only makes the ring look
     * fuller.
     */
    private final AtomicLong knownHead = new AtomicLong();

    ReceiveRing(long base) {
        this.base = base;
    }

    boolean trySend(int sender, long address, int length) {
        if (length < 0 || length > Transport.STANDARD_MESSAGE_BYTES) {
            throw new OrielException(
                    ErrorClass.INTERN,
                    "a message has 0 to " + Transport.STANDARD_MESSAGE_BYTES + " bytes, not " + length);
        }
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

    int receive(Worker.Receiver receiver) {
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

    /**
     * Sleeps unless there are messages. A sender claims its slot before it signals, so either the sender sees the
     * sleeper or the sleeper sees the slot.
     */
    void awaitMessages(long nanos) {
        try {
            if (UnsafeMemory.compareAndSetInt(base + FUTEX, AWAKE, ASLEEP) && isEmpty()) {
                Syscalls.futexWait(base + FUTEX, ASLEEP, nanos);
            }
        } finally {
            UnsafeMemory.putIntVolatile(base + FUTEX, AWAKE);
        }
    }

    /** Ends the owner's current sleep, or its next one if it is awake. */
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

    /** Returns the state that the owner has last announced. */
    Endpoint.State state() {
        return STATES[UnsafeMemory.getIntVolatile(base + STATE)];
    }

    /** Announces the owner's state. An abort stays visible. */
    void announce(Endpoint.State state) {
        if (state() != Endpoint.State.ABORTED) {
            UnsafeMemory.putIntVolatile(base + STATE, state.ordinal());
        }
    }

    /** Returns the pages of the slots to the system. Nobody receives from the ring any more. */
    void discardSlots() {
        SharedHeap.discard(base + FIRST_SLOT, BYTES - FIRST_SLOT);
    }

    /** Returns the ring's address in this process. */
    long base() {
        return base;
    }

    private long slot(long position) {
        return base + FIRST_SLOT + (position & (SLOTS - 1)) * SLOT_BYTES;
    }
}
