package io.oriel.sm;

import io.oriel.memory.UnsafeMemory;
import io.oriel.race.ModelChecker;
import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

/**
 * Races the ring as a queue. Lincheck cannot follow a thread that sleeps in the kernel, so {@link ReceiveRingTest}
 * tests sleeping and waking.
 */
class ReceiveRingRaceTest {
    private static final int SLOTS = 128;
    private static final long RING =
            Arena.global().allocate(ReceiveRing.BYTES, 128).address();
    private static final long DRAFTS =
            Arena.global().allocate(Long.BYTES * 256L, Long.BYTES).address();

    @Test
    void messagesArriveWholeOnceAndInOrder() {
        new ModelChecker(Ring.class, Sequential.class, 150)
                .uninterrupted("sendMany", "receiveAll", "keep")
                .scenario("", List.of("send 0 1; send 0 2", "send 1 3", "take; take"), "rest")
                // Two processes, and then two threads of one process, compete for the last free slot and for the first
                // slot that is freed.
                .scenario("fill 127", List.of("send 0 1", "send 1 2", "take"), "rest")
                .scenario("fill 127", List.of("send 0 1", "send 0 2", "take"), "rest")
                .check();
    }

    private static String describe(int sender, int length, long content) {
        return sender + ":" + length + ":" + content;
    }

    private static int lengthOf(int number) {
        return Long.BYTES + number % 2;
    }

    public static final class Ring {
        private final List<ReceiveRing> senders = List.of(new ReceiveRing(RING), new ReceiveRing(RING));
        private final ReceiveRing owner = new ReceiveRing(RING);
        private final Queue<String> received = new ArrayDeque<>();

        public Ring() {
            UnsafeMemory.zero(RING, ReceiveRing.BYTES);
        }

        public void fill(int messages) {
            sendMany(messages);
        }

        public void send(int sender, int number) {
            long draft = DRAFTS + (long) Long.BYTES * number;
            UnsafeMemory.putLong(draft, number);
            while (!senders.get(sender).trySend(sender, draft, lengthOf(number))) {
                Thread.onSpinWait();
            }
        }

        /**
         * Takes the next message. It has to wait, because a slot that is claimed but not yet written holds up the slots
         * behind it.
         */
        public String take() {
            while (received.isEmpty()) {
                owner.receive(this::read);
            }
            return received.remove();
        }

        public String rest() {
            return receiveAll();
        }

        private void sendMany(int messages) {
            for (int i = 0; i < messages; i++) {
                send(0, SLOTS + i);
            }
        }

        private String receiveAll() {
            for (int polls = 0; polls < SLOTS; polls++) {
                owner.receive(this::read);
            }
            return received.toString();
        }

        private void read(int sender, long address, int length) {
            keep(sender, length, UnsafeMemory.getLong(address));
        }

        private void keep(int sender, int length, long content) {
            received.add(describe(sender, length, content));
        }
    }

    public static final class Sequential {
        private final Queue<String> queue = new ArrayDeque<>();

        public void fill(int messages) {
            for (int i = 0; i < messages; i++) {
                send(0, SLOTS + i);
            }
        }

        public void send(int sender, int number) {
            queue.add(describe(sender, lengthOf(number), number));
        }

        public String take() {
            return queue.poll();
        }

        public String rest() {
            return queue.toString();
        }
    }
}
