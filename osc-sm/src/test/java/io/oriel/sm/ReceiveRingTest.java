package io.oriel.sm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ReceiveRingTest {
    private static final long FOR_EVER = TimeUnit.HOURS.toNanos(1);

    private final MemorySegment memory = Arena.global().allocate(ReceiveRing.BYTES, 128);
    private final ReceiveRing ring = new ReceiveRing(memory.address());

    /** The receiver sleeps whenever it finds nothing, so a lost wake-up ends in the time-out. */
    @Test
    void racingSendersLoseNothingKeepTheirOrderAndAlwaysWakeTheReceiver() throws InterruptedException {
        int senders = 3;
        int messages = 20_000;
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < senders; i++) {
            int sender = i;
            threads.add(Thread.ofPlatform().daemon().start(() -> send(sender, messages)));
        }
        int[] next = new int[senders];
        for (int received = 0; received < senders * messages; ) {
            int now = ring.receive((sender, address, length) -> {
                int sequence = next[sender]++;
                assertEquals(lengthOf(sequence), length);
                assertEquals(sequence, UnsafeMemory.getInt(address));
                assertEquals(sequence, UnsafeMemory.getInt(address + length - Integer.BYTES));
            });
            received += now;
            if (now == 0) {
                ring.awaitMessages(FOR_EVER);
            }
        }
        for (Thread thread : threads) {
            thread.join();
        }
        assertTrue(ring.isEmpty());
    }

    @Test
    void aFullRingRefusesUntilItIsRead() {
        long message = Arena.global().allocate(1).address();
        int accepted = 0;
        while (accepted < 10_000 && ring.trySend(0, message, 1)) {
            accepted++;
        }
        assertFalse(ring.trySend(0, message, 1));
        assertTrue(ring.receive((_, _, _) -> {}) > 0);
        assertTrue(ring.trySend(0, message, 1));
    }

    @Test
    void aMessageThatIsTooLongClaimsNoSlot() {
        int length = Transport.STANDARD_MESSAGE_BYTES + 1;
        long message = Arena.global().allocate(length).address();
        assertThrows(OrielException.class, () -> ring.trySend(0, message, length));
        assertTrue(ring.isEmpty());
    }

    private void send(int sender, int messages) {
        ReceiveRing view = new ReceiveRing(memory.address());
        long message = Arena.global().allocate(Transport.STANDARD_MESSAGE_BYTES).address();
        for (int sequence = 0; sequence < messages; sequence++) {
            int length = lengthOf(sequence);
            UnsafeMemory.putInt(message, sequence);
            UnsafeMemory.putInt(message + length - Integer.BYTES, sequence);
            while (!view.trySend(sender, message, length)) {
                Thread.yield();
            }
            view.signal();
        }
    }

    private static int lengthOf(int sequence) {
        return sequence % 100 == 0 ? Transport.STANDARD_MESSAGE_BYTES : 8 + sequence % 97;
    }
}
