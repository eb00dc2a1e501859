package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** A window's ranks choose its atomicity mode together, and the window's info shows the choice. */
@Tag("slow")
class AtomicityModeTest {
    private static final String WORDS = "oriel_integer_atomics";
    private static final String EMULATION = "oriel_emulation";

    @MpiTest
    @InEveryAtomicityMode
    void whatTheSettingForcesIsWhatTheWindowUses(Communicator world) {
        try (Window window = Window.allocate(world, 1, Datatype.LONG)) {
            for (String forced : System.getenv("ORIEL_WINDOW_INFO").split(";", -1)) {
                assertTrue(window.info().toString().contains(forced), () -> forced + " is not in " + window.info());
            }
        }
    }

    @MpiTest
    @Setup(name = "ofi", environment = "ORIEL_TRANSPORT=ofi", jvmOptions = OnEveryTransport.QUICK_JIT)
    void aSoftwareFabricsAtomicsAreUsedOnlyOnRequestAndNeverInADynamicWindow(Communicator world) {
        Map<String, String> cpu = Map.of(WORDS, "cpu");
        try (Window allocated = Window.allocate(world, 1, Datatype.LONG);
                Window asked = Window.allocate(world, 1, Datatype.LONG, cpu);
                Window dynamic = Window.createDynamic(world, cpu)) {
            assertEquals("message", allocated.info().get(WORDS));
            assertEquals("cpu", asked.info().get(WORDS));
            assertEquals("message", dynamic.info().get(WORDS));
        }
    }

    @MpiTest
    void ranksThatDisagreeAllFail(Communicator world) {
        Map<String, String> info = Map.of(EMULATION, world.rank() == 0 ? " Origin " : "target");
        assertRefused(ErrorClass.NOT_SAME, () -> Window.allocate(world, 1, Datatype.LONG, info), EMULATION);
    }
}
