package io.oriel.junit;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.platform.engine.TestExecutionResult.Status.ABORTED;
import static org.junit.platform.engine.TestExecutionResult.Status.FAILED;
import static org.junit.platform.engine.TestExecutionResult.Status.SUCCESSFUL;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.runtime.Communicator;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import mpi.MPI;
import mpi.MPIException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestExecutionResult.Status;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Tests what JUnit reports for tests that do not pass. The time limit is shorter than that of a sample test, so a
 * sample that waits for its own limit fails.
 */
@Timeout(50)
@Tag("slow")
class FailureReportTest {
    private static final String SAMPLE = "a sample, which ReportTest runs";

    private record Report(String name, Status status, String trace) {}

    private static List<Report> run(Class<?> sample) {
        return run(sample, "");
    }

    private static List<Report> run(Class<?> sample, String transports) {
        var reports = new ArrayList<Report>();
        var request = LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(sample))
                .configurationParameter("junit.jupiter.conditions.deactivate", "org.junit.*DisabledCondition")
                .configurationParameter("oriel.transports", transports)
                .build();
        LauncherFactory.create().execute(request, new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                if (test.isTest() || result.getStatus() != SUCCESSFUL) {
                    var trace = new StringWriter();
                    result.getThrowable().ifPresent(thrown -> thrown.printStackTrace(new PrintWriter(trace)));
                    reports.add(new Report(test.getDisplayName(), result.getStatus(), trace.toString()));
                }
            }
        });
        return reports;
    }

    private static String failureOf(Class<?> sample) {
        List<Report> reports = run(sample);
        assertEquals(List.of(FAILED), reports.stream().map(Report::status).toList(), reports::toString);
        return reports.getFirst().trace();
    }

    @Disabled(SAMPLE)
    static class OneRankFails {
        @MpiTest(ranks = 3)
        void sample(Communicator world) {
            if (world.rank() == 1) {
                fail("the sum is wrong", new ArithmeticException("overflow"));
            }
            world.barrier();
        }

        @AfterEach
        void waitForEver() throws InterruptedException {
            Thread.currentThread().join();
        }
    }

    @Test
    void showsTheFailingRanksOwnAssertionWhileOthersAreStuck() {
        String trace = failureOf(OneRankFails.class);
        assertContains(trace, "rank 1 of 3 ranks: org.opentest4j.AssertionFailedError: the sum is wrong");
        assertContains(trace, "OneRankFails.sample(FailureReportTest.java:");
        assertContains(trace, "Caused by: java.lang.ArithmeticException: overflow");
    }

    @Disabled(SAMPLE)
    @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
    static class Hangs {
        /** This test loads the classes. On a busy machine, that could use up the next test's time limit. */
        @Order(1)
        @MpiTest
        void warmsUp(Communicator world) {
            world.barrier();
        }

        @Order(2)
        @MpiTest(timeoutSeconds = 3)
        void sample(Communicator world) throws InterruptedException {
            if (world.rank() == 1) {
                Thread.currentThread().join();
            }
            world.barrier();
        }
    }

    @Test
    void showsEveryRanksStackAtATimeOut() {
        String trace = run(Hangs.class).getLast().trace();
        assertContains(trace, "timed out after 3 s");
        assertContains(trace, "rank 0: thread \"main\"");
        assertContains(trace, ".barrier(");
        assertContains(trace, "rank 1: thread \"main\" is WAITING");
        assertContains(trace, "java.lang.Thread.join(");
    }

    @Disabled(SAMPLE)
    static class Dies {
        @MpiTest(ranks = 1)
        void sample() {
            System.err.println("last words");
            Runtime.getRuntime().halt(3);
        }
    }

    @Test
    void showsTheLastWordsOfARankThatDies() {
        String trace = failureOf(Dies.class);
        assertContains(trace, "rank 0 exited with status 3");
        assertContains(trace, "[0] last words");
    }

    @Disabled(SAMPLE)
    @Setup(name = "broken", beforeJoin = BrokenSetup.class)
    static class BrokenSetup implements Runnable {
        @Override
        public void run() {
            throw new IllegalStateException("no such device");
        }

        @MpiTest(ranks = 1)
        void sample() {}
    }

    @Test
    void showsWhyASetupFailed() {
        assertContains(failureOf(BrokenSetup.class), "while starting: java.lang.IllegalStateException: no such device");
    }

    @Disabled(SAMPLE)
    static class NoRanks {
        @MpiTest(ranks = {2, 0})
        void sample() {}
    }

    @Test
    void refusesACountOfZero() {
        assertContains(failureOf(NoRanks.class), "ranks = [2, 0]");
    }

    @Disabled(SAMPLE)
    static class FailsAfterwards {
        @MpiTest(ranks = 1)
        void sample() {}

        @AfterEach
        void check() {
            fail("a window was left open");
        }
    }

    @Test
    void reportsAFailureAfterTheTest() {
        assertContains(failureOf(FailsAfterwards.class), "rank 0 of 1 rank: ");
    }

    @Disabled(SAMPLE)
    @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
    static class Sequence {
        private static int testsInThisJvm;

        @AfterEach
        void count() {
            testsInThisJvm++;
        }

        @Order(1)
        @MpiTest(ranks = 1)
        @Setup(name = "first")
        @Setup(name = "second")
        void passes() {}

        @Order(2)
        @MpiTest(ranks = 1)
        void isSkipped() {
            assumeTrue(testsInThisJvm == 0);
        }

        @Order(3)
        @MpiTest(ranks = 1)
        void fails() {
            fail("after " + testsInThisJvm + " tests");
        }

        @Order(4)
        @MpiTest(ranks = 1)
        void startsAfresh() {
            assertEquals(0, testsInThisJvm);
        }
    }

    @Test
    void reusesJvmsUntilAFailureAndLeavesNone() {
        List<ProcessHandle> before = ProcessHandle.current().children().toList();
        List<Report> reports = run(Sequence.class);
        assertEquals(
                List.of(SUCCESSFUL, SUCCESSFUL, ABORTED, FAILED, SUCCESSFUL),
                reports.stream().map(Report::status).toList());
        assertEquals("1 rank, second", reports.get(1).name());
        assertContains(reports.get(3).trace(), "after 3 tests");
        assertFalse(ProcessHandle.current().children().anyMatch(child -> !before.contains(child)));
    }

    @Disabled(SAMPLE)
    @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
    static class Choices {
        @Order(1)
        @MpiTest(ranks = 1)
        void takesTheParameter() {}

        @Order(2)
        @MpiTest(ranks = 1, transports = "sm")
        void namesItsOwn() {}

        @Order(3)
        @MpiTest(ranks = {9, 1})
        @Setup(name = "slow", environment = "ORIEL_TRANSPORT=sm", onlyRanks = 2)
        void hasNoneOfTheSetupsCounts() {}
    }

    @Test
    void runsOnEachChosenTransportAndRefusesAnUnknownOne() {
        List<Report> reports = run(Choices.class, " SM, pigeon");
        assertEquals(
                List.of("1 rank, sm", "1 rank, pigeon", "1 rank, sm", "1 rank, slow"),
                reports.stream().map(Report::name).toList());
        assertEquals(
                List.of(SUCCESSFUL, FAILED, SUCCESSFUL, SUCCESSFUL),
                reports.stream().map(Report::status).toList());
        assertContains(reports.get(1).trace(), "\"pigeon\" is not installed");
    }

    @Disabled(SAMPLE)
    @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
    static class WholePrograms {
        @Order(1)
        @MpiTest(standalone = true)
        void passes() throws MPIException {
            MPI.Init(new String[0]);
            assertEquals(2, MPI.COMM_WORLD.getSize());
            MPI.Finalize();
        }

        @Order(2)
        @MpiTest(standalone = true)
        void neverFinalizes() throws MPIException {
            MPI.Init(new String[0]);
        }
    }

    @Test
    void aStandaloneTestStartsAndEndsMpiItself() {
        List<Report> reports = run(WholePrograms.class);
        assertEquals(
                List.of(SUCCESSFUL, FAILED),
                reports.stream().map(Report::status).toList(),
                reports::toString);
        assertContains(reports.get(1).trace(), "2 ranks, while closing, ended: rank ");
    }

    @Disabled(SAMPLE)
    static class Races {
        @MpiTest(check = true)
        void sample(Communicator world) {
            try (Window window = Window.allocate(world, 1, Datatype.LONG);
                    Epoch _ = window.lockAll()) {
                window.putLong(1, 0, 0);
            }
        }
    }

    @Test
    void aFindingOfTheCheckerFailsTheTest() {
        assertContains(failureOf(Races.class), "data race on the window");
    }
}
