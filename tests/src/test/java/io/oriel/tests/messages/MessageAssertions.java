package io.oriel.tests.messages;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.collective.Collectives;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.p2p.PointToPoint;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;

/** The assertions and helpers that the suites of this package share. */
final class MessageAssertions {
    private MessageAssertions() {}

    static PointToPoint messages(Communicator communicator) {
        return JobCommunicator.of(communicator).pointToPoint();
    }

    static Collectives collectives(Communicator communicator) {
        return JobCommunicator.of(communicator).collectives();
    }

    static int next(Communicator communicator) {
        return (communicator.rank() + 1) % communicator.size();
    }

    static int previous(Communicator communicator) {
        return Math.floorMod(communicator.rank() - 1, communicator.size());
    }

    static int[] ints(int length, IntUnaryOperator element) {
        return IntStream.range(0, length).map(element).toArray();
    }

    static MemorySegment noise(long seed, int bytes) {
        byte[] array = new byte[bytes];
        new SplittableRandom(seed).nextBytes(array);
        return MemorySegment.ofArray(array);
    }

    /** Asserts that a buffer begins with some bytes, and is still zero after them. */
    static void assertHolds(MemorySegment expected, MemorySegment actual, String what) {
        MemorySegment padded =
                MemorySegment.ofArray(new byte[(int) actual.byteSize()]).copyFrom(expected);
        assertEquals(-1, padded.mismatch(actual), "the first wrong byte of " + what);
    }

    /** Runs a task in several threads at once, and throws what the first of them threw. */
    static void inThreads(int threads, IntConsumer task) throws InterruptedException, ExecutionException {
        List<FutureTask<Void>> tasks = IntStream.range(0, threads)
                .mapToObj(thread -> new FutureTask<Void>(() -> task.accept(thread), null))
                .toList();
        tasks.forEach(Thread.ofPlatform().daemon()::start);
        for (FutureTask<Void> started : tasks) {
            started.get();
        }
    }

    static void assertFails(ErrorClass expected, String text, Executable call) {
        OrielException failure = assertThrows(OrielException.class, call);
        assertEquals(expected, failure.errorClass(), failure.getMessage());
        assertTrue(failure.getMessage().contains(text), failure.getMessage());
    }
}
