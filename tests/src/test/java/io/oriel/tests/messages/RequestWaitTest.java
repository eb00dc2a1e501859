package io.oriel.tests.messages;

import static io.oriel.tests.messages.MessageAssertions.assertFails;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.Request;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.ReceiveRequest;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Waits with a limit, and futures. */
@OnEveryDataPath
class RequestWaitTest {
    @MpiTest
    void aLimitedWaitEndsWithItsTimeOrAnInterruptAndLosesNothing(Communicator world) throws Exception {
        int other = 1 - world.rank();
        long[] word = new long[1];
        ReceiveRequest receive = world.startReceive(word, other, 1);
        long start = System.nanoTime();
        assertFalse(receive.await(Duration.ofMillis(20)));
        assertTrue(System.nanoTime() - start >= 20_000_000);
        assertFalse(receive.await(Duration.ZERO));
        // More threads wait than may poll, so that some of them park.
        List<FutureTask<Boolean>> waits = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            waits.add(new FutureTask<>(() -> receive.await(Duration.ofDays(400_000))));
            threads.add(Thread.ofVirtual().start(waits.getLast()));
        }
        assertFalse(receive.await(Duration.ofMillis(20)));
        threads.forEach(Thread::interrupt);
        for (FutureTask<Boolean> wait : waits) {
            assertEquals(
                    InterruptedException.class,
                    assertThrows(ExecutionException.class, wait::get).getCause().getClass());
        }
        world.barrier();
        world.send(new long[] {7}, other, 1);
        assertTrue(receive.await(Duration.ofHours(1)));
        assertEquals(7, word[0]);
        assertFails(ErrorClass.ARG, "null", () -> receive.await(null));
    }

    @MpiTest
    void futuresCompleteWithoutAnyCallAndMayBlockInTheirActions(Communicator world) {
        int other = 1 - world.rank();
        try (Window window = Window.create(world, Arena.ofAuto().allocate(JAVA_LONG, 1), Datatype.LONG);
                Epoch _ = window.lockAll()) {
            List<CompletableFuture<Long>> sums = new ArrayList<>();
            for (int tag = 0; tag < 200; tag++) {
                long[] word = new long[1];
                long[] old = new long[1];
                sums.add(world.startReceive(word, other, tag)
                        .toCompletableFuture()
                        .thenCompose(_ -> window.rgetAccumulate(word, old, Op.SUM, other, 0)
                                .toCompletableFuture())
                        .thenApply(_ -> window.fetchAndOp(0L, Op.NO_OP, other, 0) - old[0]));
            }
            world.barrier();
            for (int tag = 199; tag >= 0; tag--) {
                world.send(new long[] {1}, other, tag);
            }
            sums.forEach(sum -> assertTrue(sum.join() >= 1));
            assertEquals(200, window.getLong(other, 0));
        }
    }

    @MpiTest
    void aFutureCarriesItsRequestsError(Communicator world) {
        int other = 1 - world.rank();
        ReceiveRequest receive = world.startReceive(new long[1], other, 0);
        CompletableFuture<Void> early = receive.toCompletableFuture();
        world.barrier();
        world.send(new long[2], other, 0);
        for (int i = 0; i < 2; i++) {
            CompletableFuture<Void> future = i == 0 ? early : receive.toCompletableFuture();
            assertEquals(
                    ErrorClass.TRUNCATE,
                    ((OrielException) assertThrows(CompletionException.class, future::join)
                                    .getCause())
                            .errorClass());
        }
    }

    @Test
    void aRequestOfTheApplicationHasBothForms() throws InterruptedException {
        var done = new CompletableFuture<Void>();
        Request own = new Request() {
            @Override
            public boolean test() {
                return done.isDone();
            }

            @Override
            public void await() {
                done.join();
            }
        };
        CompletableFuture<Void> future = own.toCompletableFuture();
        assertFalse(own.await(Duration.ofMillis(5)));
        assertFalse(future.isDone());
        done.complete(null);
        future.join();
        assertTrue(own.await(Duration.ZERO));
    }
}
