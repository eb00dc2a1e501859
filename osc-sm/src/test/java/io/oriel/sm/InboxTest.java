package io.oriel.sm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.backend.Backend;
import io.oriel.memory.Raw;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class InboxTest {
    private static final long FOR_EVER = TimeUnit.HOURS.toNanos(1);

    private final MemorySegment memory = Arena.global().allocate(Inbox.BYTES, 128);
    private final Inbox inbox = new Inbox(memory.address());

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
            int now = inbox.receive((sender, address, length) -> {
                int sequence = next[sender]++;
                assertEquals(lengthOf(sequence), length);
                assertEquals(sequence, Raw.getInt(address));
                assertEquals(sequence, Raw.getInt(address + length - Integer.BYTES));
            });
            received += now;
            if (now == 0) {
                inbox.sleep(FOR_EVER);
            }
        }
        for (Thread thread : threads) {
            thread.join();
        }
        assertTrue(inbox.isEmpty());
    }

    @Test
    void aFullRingRefusesUntilItIsRead() {
        long message = Arena.global().allocate(1).address();
        int accepted = 0;
        while (accepted < 10_000 && inbox.trySend(0, message, 1)) {
            accepted++;
        }
        assertFalse(inbox.trySend(0, message, 1));
        assertTrue(inbox.receive((_, _, _) -> {}) > 0);
        assertTrue(inbox.trySend(0, message, 1));
    }

    private void send(int sender, int messages) {
        Inbox view = new Inbox(memory.address());
        long message = Arena.global().allocate(Backend.MAX_MESSAGE_BYTES).address();
        for (int sequence = 0; sequence < messages; sequence++) {
            int length = lengthOf(sequence);
            Raw.putInt(message, sequence);
            Raw.putInt(message + length - Integer.BYTES, sequence);
            while (!view.trySend(sender, message, length)) {
                Thread.yield();
            }
            view.ring();
        }
    }

    private static int lengthOf(int sequence) {
        return sequence % 100 == 0 ? Backend.MAX_MESSAGE_BYTES : 8 + sequence % 97;
    }
}
