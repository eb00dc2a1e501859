package io.oriel.runtime.p2p;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Rank 0 sends to rank 1. Each test chooses the order in which the two ranks handle their frames. */
class PointToPointTest {
    private static final int LONGS = 10_000;

    private final InMemoryJob job = new InMemoryJob(2);
    private final PointToPoint sender = new PointToPoint(job.world(0));
    private final PointToPoint receiver = new PointToPoint(job.world(1));
    private final long[] data = LongStream.range(0, LONGS).toArray();
    private final long[] received = new long[LONGS];

    @Test
    void aShortSendIsCompleteAtOnceButASynchronousOneOnlyAfterItsMatch() {
        assertTrue(send(1, PointToPoint.Mode.STANDARD).test());
        SendRequest synchronous = send(1, PointToPoint.Mode.SYNCHRONOUS);
        receive(1);
        job.drain();
        assertFalse(synchronous.test());
        receive(1);
        job.drain();
        assertTrue(synchronous.test());
    }

    @Test
    void aLongMessageWaitsAtItsSenderUntilAReceiveMatches() {
        SendRequest send = send(LONGS, PointToPoint.Mode.STANDARD);
        job.drain();
        assertFalse(send.test());
        RecvRequest receive = receive(LONGS);
        job.drain();
        assertTrue(send.test() && receive.test());
        assertArrayEquals(data, received);
    }

    @Test
    void aCancelThatArrivesBeforeTheMatchSucceeds() {
        SendRequest send = send(LONGS, PointToPoint.Mode.STANDARD);
        send.cancel();
        job.drain();
        assertTrue(send.isCancelled());
        assertNull(receiver.tryProbe(0, 0));
    }

    @Test
    void aCancelThatCrossesTheCtsFailsAndTheDataArrives() {
        SendRequest send = send(LONGS, PointToPoint.Mode.STANDARD);
        RecvRequest receive = receive(LONGS);
        job.poll(1);
        send.cancel();
        job.drain();
        assertFalse(send.isCancelled());
        assertTrue(send.test() && receive.test());
        assertArrayEquals(data, received);
    }

    @Test
    void aSenderWithoutCreditWaitsUntilTheReceiverHasTakenSomeMessages() {
        List<SendRequest> sends = Stream.generate(() -> send(1000, PointToPoint.Mode.STANDARD))
                .limit(200)
                .toList();
        job.drain();
        assertTrue(sends.getFirst().test());
        assertFalse(sends.getLast().test());
        sends.forEach(_ -> receive(1000));
        job.drain();
        assertTrue(sends.stream().allMatch(SendRequest::test));
    }

    @Test
    void aReceiveThatIsTooShortFailsButLetsTheSenderFinish() {
        SendRequest send = send(LONGS, PointToPoint.Mode.STANDARD);
        RecvRequest receive = receive(LONGS / 2);
        job.drain();
        assertTrue(send.test());
        assertEquals(
                ErrorClass.TRUNCATE,
                assertThrows(OrielException.class, receive::test).errorClass());
        assertEquals(0, received[LONGS / 2]);
    }

    private SendRequest send(int count, PointToPoint.Mode mode) {
        return sender.startSend(data, count, Datatype.LONG, 1, 0, mode);
    }

    private RecvRequest receive(int count) {
        return receiver.startReceive(received, count, Datatype.LONG, 0, 0);
    }
}
