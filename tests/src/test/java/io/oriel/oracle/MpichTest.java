package io.oriel.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.command.Conda;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.ops.Op;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares random datatypes and reductions with real MPICH. Each case has its own seed, counting up from {@code
 * ORIEL_TEST_SEED}. {@code ORIEL_TEST_CASES} sets the number of cases.
 */
class MpichTest {
    private static final long SEED = Long.parseLong(System.getenv().getOrDefault("ORIEL_TEST_SEED", "1"));
    private static final int CASES = Integer.parseInt(System.getenv().getOrDefault("ORIEL_TEST_CASES", "1600"));
    private static final String DONE = "done";

    /** The folder for crash logs. */
    @TempDir
    private Path folder;

    @Test
    void agreesWithMpich4() {
        compareWith("libmpich.so.12");
    }

    @Test
    @Tag("slow")
    void agreesWithMpich5() {
        compareWith(Conda.folder("mpich") + "/lib/libmpi.so.12");
    }

    /** MPICH gets a JVM of its own, since it may abort, and a network that has only loopback, since it listens. */
    private void compareWith(String library) {
        CommandResult result = Command.of(
                        "unshare",
                        "--map-root-user",
                        "--net",
                        "sh",
                        "-c",
                        "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec \"$@\"",
                        "-")
                .with(System.getProperty("java.home") + "/bin/java", "-XX:+UseSerialGC", "-XX:-UsePerfData")
                .with("--enable-native-access=ALL-UNNAMED", "--add-modules=jdk.incubator.vector")
                .with("-cp", System.getProperty("java.class.path"), MpichTest.class.getName(), library)
                // UCX would take over the signals that the JVM needs.
                .environment("UCX_ERROR_SIGNALS", "")
                .environment("UCX_DEBUG_SIGNO", "0")
                .in(folder)
                .deadline(Duration.ofMinutes(5).plusMillis(20L * CASES))
                .run();
        String last = result.out()
                .lines()
                .filter(line -> line.matches("-?\\d+|" + DONE))
                .reduce("", (_, line) -> line);
        assertEquals(DONE, last, () -> "replay with ORIEL_TEST_SEED=" + last + " ORIEL_TEST_CASES=1\n" + result.err());
        result.assertStatus(0);
    }

    /**
     * Prints each seed before its case, so that the seed of a crash is known too. Consecutive seeds also go through all
     * pairs of operation and type.
     */
    public static void main(String[] args) {
        PredefinedType[] types = PredefinedType.values();
        Op[] ops = Op.values();
        try (Mpich mpich = new Mpich(args[0])) {
            for (long seed = SEED; seed < SEED + CASES; seed++) {
                System.out.println(seed);
                SplittableRandom random = new SplittableRandom(seed);
                new RandomTypePairs(mpich, random).compareOne();
                int cell = Math.floorMod(seed, types.length * ops.length);
                new ReductionComparison(mpich, random, types[cell % types.length], ops[cell / types.length]).compare();
            }
        }
        System.out.println(DONE);
    }
}
