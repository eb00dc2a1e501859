package io.oriel.tests.window;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Conda;
import io.oriel.junit.MpiTest;
import io.oriel.runtime.Communicator;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs a few {@link RandomProgram}s. {@code bin/soak} runs any number of them. */
class RandomProgramTest {
    private static final int KINDS = WindowKind.values().length;

    @MpiTest(
            ranks = {1, 2, 3},
            timeoutSeconds = 180)
    @AlsoOptimised
    void programsMatchTheModel(Communicator world) {
        for (int program = 0; program < KINDS; program++) {
            RandomProgram.run(world, 1000L * world.size() + program, RandomProgram.LARGE);
        }
    }

    @MpiTest(
            ranks = 3,
            transports = {"sm", "ofi"},
            check = true,
            timeoutSeconds = 180)
    @Tag("slow")
    void programsDrawNoReportFromTheChecker(Communicator world) {
        for (int seed = 0; seed < 2 * KINDS; seed++) {
            RandomProgram.run(world, seed, RandomProgram.SMALL);
        }
    }

    /** The programs are small, because forced network atomics can take several round trips for each integer. */
    @MpiTest(timeoutSeconds = 180)
    @InEveryAtomicityMode
    @Tag("slow")
    void programsMatchTheModelInEachAtomicityMode(Communicator world) {
        for (int seed = 0; seed < KINDS; seed++) {
            RandomProgram.run(world, seed, RandomProgram.SMALL);
        }
    }

    @Test
    @Tag("slow")
    void onTheNewerLibfabric() throws Exception {
        assertProgramsPass("ofi", Map.of("ORIEL_LIBFABRIC", Conda.folder("libfabric") + "/lib/libfabric.so.1"));
    }

    @Test
    @Tag("slow")
    void onTheNewerUcx() throws Exception {
        assertProgramsPass("ucx", Map.of("ORIEL_UCX_LIBRARY", Conda.folder("ucx") + "/lib"));
    }

    @Test
    @Tag("slow")
    void withVirtualAddressesAndTheProvidersKeys() throws Exception {
        assertProgramsPass("ofi", Map.of("ORIEL_TRANSPORT", "ofi-like-hardware"));
    }

    private static void assertProgramsPass(String route, Map<String, String> environment) throws Exception {
        WholeJob.Ending ending = new WholeJob(route, 2, environment).run(Soak.Rank.class, "1", "" + KINDS, "0");
        assertEquals(0, ending.status(), ending.output());
        assertTrue(ending.output().contains(KINDS + " programs passed"), ending.output());
    }
}
