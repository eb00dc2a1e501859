package io.oriel.am;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.progress.CoreFixture;
import io.oriel.progress.IdleStrategy;
import io.oriel.window.state.ReaderIndicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Rank 0 sends active messages to a window of rank 1. The test decides when rank 1 handles them. */
@Timeout(60)
class AmEndpointTest {
    private static final long WINDOW = 9;
    private static final int SIZE = 1 << 16;

    private final CoreFixture ranks = new CoreFixture(2);
    private final MemorySegment memory = Arena.ofAuto().allocate(SIZE, Long.BYTES);
    private final AmEndpoints endpoints = new AmEndpoints(ranks.core(0));
    private final AmEndpoint endpoint = endpoints.get(1);

    @BeforeEach
    void exposeWindow() {
        var windows = new WindowRegistry();
        var mode = new AtomicityMode(AtomicityMode.IntegerAtomics.MESSAGE, false);
        IdleStrategy idleStrategy = ranks.core(1).idleStrategy();
        var accumulator =
                new LocalAccumulator(mode, new ReaderIndicator(0, 0, new long[0], idleStrategy), idleStrategy);
        windows.add(new ExposedWindow(WINDOW, 1, memory.address(), SIZE, 0, 0, accumulator, null, _ -> null));
        ranks.core(1).progress().register(WindowMessage.BATCH.tag(), new AmHandler(ranks.core(1), windows));
        ranks.core(0).progress().register(WindowMessage.REPLY.tag(), endpoints);
    }

    @Test
    void smallPutsShareOneMessageAndCompleteWithItsReply() {
        for (int i = 0; i < 100; i++) {
            put(i, i + 1);
        }
        assertEquals(0, ranks.inFlightTo(1));
        endpoint.sendBatch();
        assertEquals(1, ranks.inFlightTo(1));
        ranks.core(1).progress().poll();
        assertEquals(100, memory.getAtIndex(JAVA_LONG, 99));
        assertEquals(100, endpoints.pendingOperations());
        ranks.core(0).progress().poll();
        assertTrue(endpoint.isIdle());
        assertEquals(0, endpoints.pendingOperations());
    }

    @Test
    void aTickSendsABatchThatNobodyFlushes() {
        put(0, 7);
        ranks.tick(0);
        ranks.drain();
        assertEquals(7, memory.get(JAVA_LONG, 0));
    }

    @Test
    void aRefusedGetFailsAloneAndItsNeighboursInTheBatchAreDelivered() {
        memory.set(JAVA_LONG, 0, 42);
        long[][] results = new long[3][1];
        BlockingError[] errors = {new BlockingError(), new BlockingError(), new BlockingError()};
        for (int i = 0; i < 3; i++) {
            endpoint.appendFetch(
                    AmOpcode.SHORT_GET,
                    WINDOW,
                    PredefinedType.BYTE,
                    Op.NO_OP,
                    i == 1 ? SIZE : 0,
                    Long.BYTES,
                    0,
                    results[i],
                    Buffers.UNPINNED,
                    Long.BYTES,
                    errors[i]);
        }
        endpoint.sendBatch();
        ranks.drain();
        errors[0].throwIfPresent();
        errors[2].throwIfPresent();
        assertEquals(
                ErrorClass.RMA_RANGE,
                assertThrows(OrielException.class, errors[1]::throwIfPresent).errorClass());
        assertArrayEquals(new long[][] {{42}, {0}, {42}}, results);
    }

    @Test
    void batchesKeepTheirOrderWhenTheEndpointIsMostlyFull() {
        ranks.setCapacity(1);
        var origin = CompletableFuture.runAsync(() -> {
            for (int i = 1; i <= 20_000; i++) {
                put(i % 1000, i);
            }
            endpoint.complete();
        });
        while (!origin.isDone()) {
            ranks.core(1).progress().poll();
        }
        origin.join();
        for (int i = 19_001; i <= 20_000; i++) {
            assertEquals(i, memory.getAtIndex(JAVA_LONG, i % 1000));
        }
    }

    @Test
    void flowControlLimitsTheUnacknowledgedBatches() {
        var flow = new AmFlowControl();
        for (int i = 0; i < AmFlowControl.MAX_UNACKNOWLEDGED; i++) {
            assertTrue(flow.mayRequestReply());
            flow.onAppend(false);
            flow.onSend(true);
        }
        assertFalse(flow.mayRequestReply());
        flow.onReply();
        assertTrue(flow.mayRequestReply());
        assertFalse(flow.isAcknowledged(flow.lastOperation()));
    }

    @Test
    void aStreamAsksForOneReplyInFiveAndStillOwesOneForTheRest() {
        var flow = new AmFlowControl();
        List<Boolean> requests = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            flow.onAppend(false);
            requests.add(flow.isReplyRequestDue());
            flow.onSend(requests.getLast());
        }
        assertEquals(List.of(false, false, false, false, true, false), requests);
        assertTrue(flow.needsReplyRequest());
    }

    private void put(int index, long value) {
        endpoint.appendShortPut(WINDOW, (long) index * Long.BYTES, new long[] {value}, 0, Long.BYTES);
    }
}
