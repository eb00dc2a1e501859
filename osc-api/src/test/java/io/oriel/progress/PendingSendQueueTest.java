package io.oriel.progress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.OrielException;
import io.oriel.transport.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PendingSendQueueTest {
    private final CoreFixture ranks = new CoreFixture(2);
    private final ProgressEngine sender = ranks.core(0).progress();
    private final PendingSendQueue queue = sender.queueTo(1);
    private final MessageBuffer message = new MessageBuffer(5).putByte(0, MessageHandler.HOST_TAG);
    private final List<Integer> received = new ArrayList<>();

    /** An entry that sends the numbers of a range, one in each message. */
    private static final class Counting implements PendingSend {
        private final int end;
        private int next;
        private boolean failed;

        Counting(int start, int end) {
            next = start;
            this.end = end;
        }

        @Override
        public int pack(MessageBuffer to) {
            to.putByte(0, MessageHandler.HOST_TAG).putInt(1, next++);
            return 5;
        }

        @Override
        public boolean hasMore() {
            return next < end;
        }

        @Override
        public boolean wakesPeer() {
            return false;
        }

        @Override
        public void fail(OrielException failure) {
            failed = true;
        }
    }

    @BeforeEach
    void listen() {
        ranks.core(1).progress().register(MessageHandler.HOST_TAG, (_, arrived) -> received.add(arrived.getInt(1)));
    }

    @Test
    void messagesThatFindNoRoomAreCopiedAndKeepTheirOrder() {
        ranks.setCapacity(3);
        for (int i = 0; i < 500; i++) {
            queue.send(message.putInt(1, i), 5, false);
        }
        assertTrue(sender.hasPendingWork());
        assertTrue(ranks.signals() > 0, "nobody would send the backlog");
        ranks.drain();
        assertEquals(IntStream.range(0, 500).boxed().toList(), received);
        assertFalse(sender.hasPendingWork());
    }

    @Test
    void aDirectSendDoesNotOvertakeTheBacklog() {
        ranks.setCapacity(0);
        queue.send(message.putInt(1, 1), 5, false);
        ranks.setCapacity(10);
        assertFalse(queue.trySend(message.putInt(1, 2), 5));
        ranks.drain();
        assertTrue(queue.trySend(message, 5));
        ranks.drain();
        assertEquals(List.of(1, 2), received);
    }

    @Test
    void entriesWithSeveralMessagesTakeTurnsAndArePackedOnlyInTheirTurn() {
        ranks.setCapacity(0);
        var first = new Counting(0, 3);
        queue.add(first);
        queue.add(new Counting(10, 13));
        assertEquals(1, first.next);
        ranks.setCapacity(1);
        ranks.drain();
        assertEquals(List.of(0, 1, 10, 2, 11, 12), received);
    }

    @Test
    void thePeerIsWokenOnlyForAMessageThatAsksForIt() {
        queue.send(message, 5, false);
        assertEquals(0, ranks.wakeUps());
        queue.send(message, 5, true);
        assertEquals(1, ranks.wakeUps());
    }

    @Test
    void theBacklogToAPeerThatHasEndedIsFailed() {
        ranks.setCapacity(0);
        var entry = new Counting(0, 1);
        queue.add(entry);
        ranks.tick(0);
        assertFalse(entry.failed);
        ranks.setState(1, Endpoint.State.EXITED);
        ranks.tick(0);
        ranks.drain();
        assertTrue(entry.failed);
        assertFalse(sender.hasPendingWork());
    }

    @Test
    void fewBuffersAreKeptAfterManyBacklogs() {
        var scheduler = new SendScheduler(ranks.core(0).endpoints());
        List<MessageBuffer> used =
                Stream.generate(scheduler::acquireBuffer).limit(500).toList();
        used.forEach(scheduler::releaseBuffer);
        assertEquals(
                32,
                Stream.generate(scheduler::acquireBuffer)
                        .limit(500)
                        .filter(used::contains)
                        .count());
    }

    @Test
    void aMessageThatIsTooShortForItsHandlerIsDroppedAndTheJobGoesOn() {
        queue.send(message, 4, false);
        queue.send(message.putInt(1, 7), 5, false);
        ranks.drain();
        assertEquals(List.of(7), received);
        assertFalse(ranks.core(1).failure().hasOccurred());
    }
}
