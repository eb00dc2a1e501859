package io.oriel.junit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.List;
import mpi.MPI;
import mpi.MPIException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;

/** Tests what a passing test sees in its ranks. */
class MpiTestTest {
    private final List<String> calls = new ArrayList<>();

    @BeforeEach
    void before(Communicator world) {
        calls.add("before " + world.rank());
    }

    @AfterEach
    void after() {
        assertEquals("test", calls.getLast());
    }

    @MpiTest(ranks = {1, 2, 3})
    void runsInEachRank(Job job, Communicator world) {
        assertSame(job.world(), world);
        assertEquals(System.getenv("ORIEL_RANK"), Integer.toString(world.rank()));
        assertEquals(List.of("before " + world.rank()), calls);
        world.barrier();
        calls.add("test");
    }

    @MpiTest(transports = {"sm", " OFI "})
    void packageMpiIsReadyOnEachTransport(Communicator world) throws MPIException {
        assertTrue(List.of("sm", "ofi").contains(System.getenv("ORIEL_TRANSPORT")));
        int[] sum = {world.rank() + 1};
        MPI.COMM_WORLD.allReduce(sum, 1, MPI.INT, MPI.SUM);
        assertEquals(3, sum[0]);
        calls.add("test");
    }

    static final class Prepare implements Runnable {
        @Override
        public void run() {
            System.setProperty("prepared", System.getProperty("option"));
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @MpiTest(ranks = 1)
    @Setup(name = "prepared", environment = "VARIABLE=a=b c", jvmOptions = "-Doption=a=b c", beforeJoin = Prepare.class)
    @interface PreparedTest {}

    @PreparedTest
    void appliesTheSetupOfAComposedAnnotation() {
        assertEquals("a=b c", System.getenv("VARIABLE"));
        assertEquals("a=b c", System.getProperty("prepared"));
        calls.add("test");
    }

    @Nested
    class Inner {
        @BeforeEach
        void beforeInner() {
            calls.add("inner");
        }

        @MpiTest
        void runsTheOuterClassFirst(Communicator world) {
            assertEquals(2, world.size());
            assertEquals(List.of("before " + world.rank(), "inner"), calls);
            assertTrue(Inner.class.desiredAssertionStatus());
            calls.add("test");
        }
    }
}
