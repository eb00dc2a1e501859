package io.oriel.command;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests how {@code oriel run} ends a job that goes wrong. */
class FailureTest {
    @Test
    void returnsTheFirstFailuresStatus() {
        assertEquals(
                new CommandResult(42, "", "oriel: rank 1 exited with status 42\n"),
                CommandPrograms.run(3, "exit", "42").run());
    }

    @Test
    void failsARankThatExitsWithoutFinalising() {
        CommandPrograms.run(2, "exit", "0").run().assertFails(1, "rank 1 exited without finalising");
    }

    @Test
    void failsARankThatNeverJoinsWhileOthersWait() {
        CommandPrograms.run(2, "absent").run().assertFails(1, "rank 1 exited without joining");
    }

    @Test
    void showsAnUncaughtExceptionWhileOthersWait() {
        CommandPrograms.run(3, "throw")
                .run()
                .assertFails(1, "IllegalStateException: rank 1 gives up", "Programs.throwInsideJob(", "oriel: rank ");
    }

    @Test
    void namesTheSignalThatKilledARankAndLeavesNothing() {
        try (RunningCommand job = CommandPrograms.run(2, "linger", "joined").start()) {
            List<Lingering> ranks = awaitRanks(job);
            ProcessHandle.of(ranks.get(1).processes().getFirst()).orElseThrow().destroyForcibly();
            job.await().assertFails(137, "rank 1 exited with status 137 (killed by SIGKILL)");
            awaitNothingLeft(job, ranks);
        }
    }

    @ParameterizedTest
    @CsvSource({"INT, 130, joined", "TERM, 143, unjoined", "KILL, 137, joined", "KILL, 137, unjoined"})
    void leavesNothingAfterASignalToTheLauncher(String signal, int status, String mode) {
        // A test run in the background inherits an ignored SIGINT.
        Command command = Command.of("env", "--default-signal=INT", Command.script(), "run", "-n", "2")
                .with(CommandPrograms.javaArguments("linger", mode));
        try (RunningCommand job = command.start()) {
            List<Lingering> ranks = awaitRanks(job);
            Command.of("sh", "-c", "kill -s " + signal + " " + job.handle().pid())
                    .run()
                    .assertClean();
            assertEquals("", job.await().assertStatus(status).err());
            awaitNothingLeft(job, ranks);
        }
    }

    @Test
    void aJoinedRankExitsByItselfWhenTheLauncherAndItsHelperDie() throws IOException {
        try (RunningCommand job = CommandPrograms.run(2, "linger", "joined").start()) {
            List<Lingering> ranks = awaitRanks(job);
            List<Long> jvms =
                    ranks.stream().map(rank -> rank.processes().getFirst()).toList();
            job.handle()
                    .children()
                    .filter(child -> !jvms.contains(child.pid()))
                    .forEach(ProcessHandle::destroyForcibly);
            job.handle().destroyForcibly();
            try {
                job.awaitThat("the ranks' exit", () -> jvms.stream().noneMatch(FailureTest::isRunning));
            } finally {
                ranks.stream()
                        .flatMap(rank -> rank.processes().stream())
                        .flatMap(pid -> ProcessHandle.of(pid).stream())
                        .forEach(ProcessHandle::destroyForcibly);
                Files.delete(ranks.getFirst().socket());
                Files.delete(ranks.getFirst().socket().getParent());
            }
        }
    }

    /** The processes and the folder that a job has made. For each rank, the rank's own process comes first. */
    private record Lingering(List<Long> processes, Path socket) {}

    private static List<Lingering> awaitRanks(RunningCommand job) {
        return job.awaitOutput(out -> out.endsWith("\n") && out.lines().count() == 2)
                .lines()
                .sorted()
                .map(line -> List.of(line.split(" ", 5)))
                .map(words -> new Lingering(
                        words.subList(1, 4).stream().map(Long::valueOf).toList(), Path.of(words.get(4))))
                .toList();
    }

    private static void awaitNothingLeft(RunningCommand job, List<Lingering> ranks) {
        for (Lingering rank : ranks) {
            job.awaitThat(
                    "the end of " + rank,
                    () -> rank.processes().stream().noneMatch(FailureTest::isRunning)
                            && Files.notExists(rank.socket().getParent()));
        }
    }

    /** A container may have no process that collects an orphan's status, so a zombie counts as ended. */
    private static boolean isRunning(long pid) {
        try {
            return !Files.readString(Path.of("/proc/" + pid + "/stat")).contains(") Z ");
        } catch (IOException e) {
            return false;
        }
    }
}
