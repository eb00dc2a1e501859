package io.oriel.tests.check;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.datatype.Datatype;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs whole jobs with {@code ORIEL_CHECK}, and checks their reports and their status. */
class CheckCommandTest {
    private static final int FOUND = 66;

    private static CommandResult check(int ranks, String program) {
        return Command.job(ranks, MistakenPrograms.class, program)
                .environment("ORIEL_CHECK", " On ")
                .run();
    }

    @ParameterizedTest
    @ValueSource(strings = {"race", "race-and-throw", "race-and-exit"})
    void aRaceGivesTheStatusHoweverTheJobEnds(String program) {
        check(2, program).assertFails(FOUND, "data race", "MistakenPrograms.java:", "call fence between");
    }

    @Test
    void anExceptionIsNoFinding() {
        CommandResult result = check(2, "throw").assertFails(1, "a wrong value");
        assertFalse(result.err().contains("checker") || result.err().contains("deadlock"), result::toString);
    }

    @Test
    void storesInASecondJobKeepTheirOrder() {
        check(1, "second-job").assertClean();
    }

    @Test
    void aDeadlockShowsItsTags() {
        check(2, "tags")
                .assertFails(
                        FOUND,
                        "deadlock",
                        "rank 0 has closed the job",
                        "rank 1 waits for rank 0, in receive at ",
                        "an unmatched receive from rank 0 with tag 7",
                        "an unmatched message of 8 bytes from rank 0 with tag 5");
    }

    @Test
    @Tag("slow")
    void aDeadlockOfSomeRanksShowsTheirLocks() {
        CommandResult result = check(3, "locks")
                .assertFails(
                        FOUND,
                        "rank 0 waits for the lock on rank 1 of ",
                        "rank 1 holds the exclusive lock on rank 1 of ",
                        "rank 1 waits for rank 0, in barrier at ");
        assertFalse(result.err().contains("rank 2 "), result::toString);
    }

    @Test
    @Tag("slow")
    void aMismatchThatHangsIsReportedAndEndsTheJob() {
        check(2, "roots").assertFails(FOUND, "the roots differ", "bcast at ", "deadlock");
    }

    @Test
    @Tag("slow")
    void aThreadThatWillActLaterIsNoDeadlock() {
        check(2, "late-thread").assertClean();
    }

    @Test
    @Tag("slow")
    void aNonBlockingCollectiveWithALateRankIsNoDeadlock() {
        check(4, "late-barrier").assertClean();
    }

    @Test
    @Tag("slow")
    void aNonBlockingCollectiveThatARankNeverStartsIsADeadlock() {
        check(2, "lone-barrier").assertFails(FOUND, "deadlock", "rank 0 waits for rank 1, in await at ");
    }

    @Test
    @Tag("slow")
    void aSmallHeapDropsHistoryAndSaysSo() {
        Command.oriel(
                        "run",
                        "-n",
                        "2",
                        "--check",
                        "-Xmx64m",
                        "-cp",
                        Command.TEST_CLASSES,
                        MistakenPrograms.class.getName(),
                        "long")
                .run()
                .assertFails(0, "has dropped some history");
    }

    @Test
    @Tag("slow")
    void anotherLauncherTakesTheSetting() {
        Command.of(
                        "mpiexec.mpich",
                        "-launcher",
                        "fork",
                        "-iface",
                        "lo",
                        "-n",
                        "2",
                        Command.script(),
                        "java",
                        "-cp",
                        Command.TEST_CLASSES,
                        MistakenPrograms.class.getName(),
                        "race")
                .environment("ORIEL_CHECK", "on")
                .run()
                .assertFails(FOUND, "data race");
    }

    @Test
    void aBadSettingIsRefused() {
        CommandResult result = Command.job(1, MistakenPrograms.class, "race")
                .environment("ORIEL_CHECK", "maybe")
                .run();
        assertContains(result.err(), "ORIEL_CHECK is 'maybe', not on or off");
        assertNotEquals(0, result.status());
    }

    @Test
    @Timeout(60)
    @Tag("slow")
    void anEmbeddedJobThrowsItsFindings() {
        Map<String, String> checked = Map.of("ORIEL_CHECK", "on");
        assertContains(
                assertThrows(
                                OrielException.class,
                                () -> Job.run(
                                        2,
                                        checked,
                                        job -> job.world()
                                                .allReduce(1, job.world().rank() == 0 ? Op.MIN : Op.MAX)))
                        .getMessage(),
                "the operations differ");
        assertContains(
                assertThrows(
                                OrielException.class,
                                () -> Job.run(
                                        2,
                                        checked,
                                        job -> job.world()
                                                .receive(new int[1], 1, Datatype.INT, Communicator.ANY_SOURCE, 0)))
                        .getMessage(),
                "deadlock");
        Job.run(2, checked, job -> job.world().barrier());
    }
}
