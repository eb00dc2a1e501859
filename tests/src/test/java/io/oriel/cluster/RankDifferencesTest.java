package io.oriel.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.OrielException;
import io.oriel.launcher.JavaArguments;
import io.oriel.launcher.JobExit;
import io.oriel.launcher.LocalLauncher;
import io.oriel.launcher.OutputOptions;
import io.oriel.launcher.RankCommand;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.ByteArrayOutputStream;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Tests jobs whose ranks are started differently from each other. A shell command that may use {@code ORIEL_RANK}
 * starts each rank.
 */
@Tag("slow")
class RankDifferencesTest {
    /** The program that the ranks run; its argument names what it prints. */
    static final class Program {
        static void main(String[] arguments) throws ReflectiveOperationException {
            try (Job job = Job.join()) {
                System.out.println("found "
                        + switch (arguments[0]) {
                            case "node" -> job.world().splitByNode().size();
                            case "cores" -> engineOf(job).core().endpoints().coresPerRank() == 0;
                            default -> creationError(job.world());
                        });
            }
        }

        private static DefaultEngine engineOf(Job job) throws ReflectiveOperationException {
            Field core = Job.class.getDeclaredField("engine");
            core.setAccessible(true);
            return (DefaultEngine) core.get(job);
        }

        private static String creationError(Communicator world) {
            try (Window _ = Window.allocate(world, 1, Datatype.LONG)) {
                return "none";
            } catch (OrielException e) {
                return e.reason();
            }
        }
    }

    @Test
    void twoMachinesWithOneHostNameAreTwoNodes() throws Exception {
        assertEachFinds("1", "node", """
                export ORIEL_INTERFACE=lo
                exec unshare --mount sh -c 'mount -t tmpfs none /proc/sys/kernel/random &&
                    echo boot $ORIEL_RANK >/proc/sys/kernel/random/boot_id && exec "$@"' rank "$@"
                """);
    }

    @Test
    void ranksShareCoresOnlyIfTheirMasksTogetherHaveTooFew() throws Exception {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1);
        assertEachFinds("false", "cores", "exec taskset --cpu-list $ORIEL_RANK \"$@\"");
        assertEachFinds("true", "cores", "exec taskset --cpu-list 0 \"$@\"");
    }

    @Test
    void ranksMayDifferInUcxsAtomicModeWhereNoDeviceHasAtomics() throws Exception {
        assertEachFinds("none", "atomics", """
                export ORIEL_TRANSPORT=ucx UCX_TLS=tcp,self
                [ $ORIEL_RANK = 0 ] || export UCX_ATOMIC_MODE=cpu
                exec "$@"
                """);
    }

    private static void assertEachFinds(String expected, String what, String shell) throws Exception {
        List<String> words = List.of("-cp", System.getProperty("java.class.path"), Program.class.getName(), what);
        List<String> command = new ArrayList<>(List.of("sh", "-c", shell, "rank"));
        command.addAll(RankCommand.command(JavaArguments.parse(words, System.getenv()), System.getenv()));
        var output = new ByteArrayOutputStream();
        try (LocalLauncher job = new LocalLauncher(2, new OutputOptions(output, output, false))) {
            job.start(command, Map.of(), false);
            job.cancel(job.outcome()
                    .completeOnTimeout(new JobExit(1, "the job timed out"), 60, TimeUnit.SECONDS)
                    .join());
            assertEquals(0, job.await().status(), () -> output.toString(UTF_8));
        }
        assertEquals(
                List.of("found " + expected, "found " + expected),
                output.toString(UTF_8)
                        .lines()
                        .filter(line -> line.startsWith("found "))
                        .toList());
    }
}
