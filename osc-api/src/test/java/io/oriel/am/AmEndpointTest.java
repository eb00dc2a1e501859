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
import io.oriel.window.state.PscwPartners;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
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
    private final MemorySegment state = Arena.ofAuto().allocate(new WindowStateLayout(2, 0).bytes(1), 128);
    private final AmEndpoints endpoints = new AmEndpoints(ranks.core(0));
    private final TargetChannel channel = endpoints.openChannel(1, () -> WINDOW);

    @BeforeEach
    void exposeWindow() {
        var windows = new WindowTable<ExposedWindow>();
        var mode = new AtomicityMode(AtomicityMode.IntegerAtomics.MESSAGE, false);
        IdleStrategy idleStrategy = ranks.core(1).idleStrategy();
        var readers = new ReaderIndicator(0, state.address(), new long[0], idleStrategy);
        var accumulator = new LocalAccumulator(mode, readers, idleStrategy);
        windows.put(
                WINDOW,
                new ExposedWindow(
                        WINDOW,
                        1,
                        memory.address(),
                        SIZE,
                        state.address(),
                        state.byteSize(),
                        accumulator,
                        new PscwPartners(2, new int[] {1}, new WindowStateLayout(2, 0), state.address()),
                        null));
        ranks.core(1).progress().register(WindowMessage.BATCH.tag(), new AmHandler(ranks.core(1), windows));
    }

    @Test
    void smallPutsShareOneMessageAndCompleteWithItsReply() {
        for (int i = 0; i < 100; i++) {
            put(i, i + 1);
        }
        assertEquals(0, ranks.inFlightTo(1));
        channel.sendBatch();
        assertEquals(1, ranks.inFlightTo(1));
        ranks.core(1).progress().poll();
        assertEquals(100, memory.getAtIndex(JAVA_LONG, 99));
        assertEquals(100, endpoints.pendingOperations());
        ranks.core(0).progress().poll();
        assertTrue(channel.isIdle());
        assertEquals(0, endpoints.pendingOperations());
    }

    @Test
    void aChannelIsIdleWhileAnotherOnItsEndpointWaits() {
        TargetChannel other = endpoints.openChannel(1, () -> WINDOW);
        put(0, 7);
        other.appendUnawaited(AmOpcode.STATE_STORE, 0, 1);
        other.complete();
        assertTrue(other.isIdle());
        assertFalse(channel.isIdle());
        assertEquals(0, ranks.inFlightTo(1));
    }

    @Test
    void threadsThatWaitTogetherAreWokenAndShareABatch() throws InterruptedException {
        int threads = 40;
        var tickets = new ConcurrentLinkedQueue<Long>();
        List<Thread> callers = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            Thread caller = Thread.ofPlatform()
                    .daemon()
                    .start(() ->
                            tickets.add(channel.call(AmOpcode.FETCH_ATOMIC, PredefinedType.LONG, Op.SUM, 0, 1, 0)));
            callers.add(caller);
            // The first thread polls, with timed sleeps in between. The others park without a time limit.
            Thread.State waiting = i == 0 ? Thread.State.TIMED_WAITING : Thread.State.WAITING;
            while (caller.getState() != waiting || endpoints.pendingOperations() <= i) {
                Thread.sleep(1);
            }
        }
        // The first two threads found nobody parked, and sent at once.
        assertEquals(2, ranks.inFlightTo(1));
        int batches = 0;
        while (tickets.size() < threads) {
            batches += ranks.core(1).progress().poll();
        }
        assertEquals(3, batches);
        assertEquals(threads, new HashSet<>(tickets).size());
        for (Thread caller : callers) {
            caller.join();
        }
    }

    @Test
    void aClosedChannelRefusesOperationsAndLeavesNoTrace() {
        channel.close();
        assertEquals(
                ErrorClass.WIN,
                assertThrows(OrielException.class, () -> put(0, 7)).errorClass());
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
            channel.appendFetch(
                    AmOpcode.SHORT_GET,
                    PredefinedType.BYTE,
                    Op.NO_OP,
                    i == 1 ? SIZE : 0,
                    Long.BYTES,
                    0,
                    results[i],
                    Buffers.UNPINNED,
                    0,
                    Long.BYTES,
                    errors[i]);
        }
        channel.sendBatch();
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
            channel.complete();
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
            flow.onAppend();
            flow.onSend(true);
        }
        assertFalse(flow.mayRequestReply());
        flow.onReply();
        assertTrue(flow.mayRequestReply());
        assertFalse(flow.isAcknowledged(AmFlowControl.MAX_UNACKNOWLEDGED));
    }

    @Test
    void aStreamAsksForOneReplyInFiveAndStillOwesOneForTheRest() {
        var flow = new AmFlowControl();
        List<Boolean> requests = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            flow.onAppend();
            requests.add(flow.isReplyRequestDue());
            flow.onSend(requests.getLast());
        }
        assertEquals(List.of(false, false, false, false, true, false), requests);
        assertTrue(flow.needsReplyRequest());
    }

    private void put(int index, long value) {
        channel.appendShortPut((long) index * Long.BYTES, new long[] {value}, 0, Long.BYTES);
    }
}
