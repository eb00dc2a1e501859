package io.oriel.tests.injection;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** One rank's part in one run of a {@link Scenario}: its window and buffer, and what its calls have thrown. */
final class ScenarioRun {
    static final int WORDS = 1 << 14;

    /**
     * The first value is what rank 1's window holds at the start. The second is written to a buffer once its call has
     * thrown.
     */
    static final long STORED = 7;

    private static final byte GIVEN_BACK = 0x5a;

    final Communicator world;
    final int rank;
    final MemorySegment memory = Arena.ofAuto().allocate(JAVA_LONG, WORDS);

    /** The buffer is large enough to go by the transport's RMA reads and writes. */
    MemorySegment buffer = Arena.ofAuto().allocate(JAVA_LONG, WORDS);

    Window window;

    /** The displacement of rank 1's memory. */
    long base;

    private final InnerJob job;
    private final FaultInjector injector;
    private final List<MemorySegment> givenBack = new ArrayList<>();
    private int errors;

    /** Ends a rank's part once its job has failed. */
    static final class JobFailed extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    ScenarioRun(InnerJob job, FaultInjector injector) {
        this.job = job;
        this.injector = injector;
        world = job.world;
        rank = world.rank();
        for (int i = 0; i < WORDS; i++) {
            memory.setAtIndex(JAVA_LONG, i, STORED);
        }
    }

    /** Makes a call that must throw only if the whole job has failed. */
    void call(Runnable call) {
        attempt(call, false);
    }

    /** Makes the call that has to report a failure of the scenario's operation. Returns whether it succeeded. */
    boolean reporting(Runnable call) {
        return attempt(call, true);
    }

    /** Makes a call that may throw for a failure in preparing a transfer, but not for one of the transfer itself. */
    boolean starting(Runnable call) {
        boolean started = attempt(call, true);
        String place = injector.place();
        assertTrue(started || place == null || !place.contains("RemoteMemory.try"), "the wrong call reported " + place);
        return started;
    }

    int errors() {
        return errors;
    }

    void assertGivenBackBuffersUntouched() {
        for (MemorySegment returned : givenBack) {
            assertEquals(
                    -1,
                    returned.mismatch(
                            Arena.ofAuto().allocate(returned.byteSize()).fill(GIVEN_BACK)),
                    "a buffer was written after its call had thrown");
        }
    }

    private boolean attempt(Runnable call, boolean mayReport) {
        try {
            call.run();
            return true;
        } catch (OrielException e) {
            givenBack.add(buffer.fill(GIVEN_BACK));
            buffer = Arena.ofAuto().allocate(JAVA_LONG, WORDS);
            errors++;
            // A rank whose job has failed deregisters its buffers at once, and a read from one of them can fail before
            // that rank's abort arrives.
            boolean precedesAbort = e.errorClass() == ErrorClass.PROC_FAILED
                    && e.reason().contains("no longer exposes")
                    && job.awaitFailure();
            assertTrue(
                    precedesAbort
                            || e.reason().contains(FaultInjector.REASON)
                            || e.reason().contains(InnerJob.PEER_ABORTED)
                            || e.reason().contains("failed while it was sending"),
                    e::toString);
            if (job.hasFailed()) {
                throw new JobFailed();
            }
            if (!mayReport) {
                throw new AssertionError("the wrong call reported the failure", e);
            }
            return false;
        }
    }
}
