package io.oriel.am;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.JobFailure;
import io.oriel.progress.CoreFixture;
import io.oriel.transport.RemoteMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;

class PendingRmaOpsTest {
    private final List<RemoteMemory.Completion> started = new ArrayList<>();
    private final LongAdder retries = new LongAdder();
    private final BlockingError errors = new BlockingError();

    /** Each step of a wait completes the newest transfer. */
    private final PendingRmaOps ops = new PendingRmaOps(
            wait -> {
                started.removeLast().completed(null);
                return wait;
            },
            new JobFailure(0),
            retries);

    @Test
    void aSequenceIsCompleteOnlyWithAllEarlierTransfers() {
        start();
        start();
        long both = ops.lastSequence();
        start();
        started.get(1).completed(null);
        assertFalse(ops.isComplete(both));
        started.get(0).completed(null);
        assertTrue(ops.isComplete(both));
        assertEquals(1, ops.inFlight());
    }

    @Test
    void aStartWaitsForAFreeSlot() {
        for (int i = 0; i < 100; i++) {
            start();
        }
        assertEquals(32, ops.inFlight());
        ops.await();
        assertEquals(List.of(), started);
    }

    @Test
    void aTransferThatCannotStartReportsToItsSinkAndFreesItsSlot() {
        RemoteMemory unreachable = CoreFixture.standIn(RemoteMemory.class, (_, _) -> {
            throw new OrielException(ErrorClass.OTHER, "unreachable");
        });
        ops.start(true, unreachable, 0, TypedBuffer.EMPTY, 0, 1, errors);
        assertEquals(0, ops.inFlight());
        assertEquals(
                "unreachable",
                assertThrows(OrielException.class, errors::throwIfPresent).reason());
    }

    private void start() {
        RemoteMemory memory = CoreFixture.standIn(
                RemoteMemory.class, (_, arguments) -> started.add((RemoteMemory.Completion) arguments[3]));
        ops.start(true, memory, 0, TypedBuffer.EMPTY, 0, 1, errors);
    }
}
