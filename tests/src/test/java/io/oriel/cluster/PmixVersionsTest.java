package io.oriel.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs one rank against a mock {@code libpmix} that registers event handlers as each version of PMIx does. */
class PmixVersionsTest {
    /** The mock loses its connection in the first fence. The rank goes on if it has no handler for that event. */
    private static final String MOCK = """
            #include <stddef.h>
            static void (*on_lost_connection)(void);
            static struct { short type; long data[3]; } job_size = {14, {1}};
            const char *PMIx_Get_version(void) { return VERSION; }
            const char *PMIx_Error_string(int status) { return "MOCK ERROR"; }
            int PMIx_Init(void) { return 0; }
            int PMIx_Put(void) { return 0; }
            int PMIx_Commit(void) { return 0; }
            int PMIx_Finalize(void) { return 0; }
            int PMIx_Get(void *process, char *key, void *info, size_t count, void **value) {
                *value = &job_size;
                return 0;
            }
            int PMIx_Register_event_handler(int *events, size_t count, void *info, size_t infos, void (*handler)(void)) {
                for (size_t i = 0; i < count; i++) {
                    if (events[i] == LOST_CONNECTION) on_lost_connection = handler;
                }
                return RESULT;
            }
            int PMIx_Fence(void) {
                if (on_lost_connection) on_lost_connection();
                return 0;
            }
            """;

    @TempDir
    Path folder;

    /** A negative result stands for what a function without a result leaves in the register. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        2.1.3rc1                                             | -101 | -1
        3.2.5a1                                              | -101 | -1
        OpenPMIx 4.2.2 (PMIx Standard: 4.2, Stable ABI: 0.0) | -61  | 0
        OpenPMIx 5.0.3 (PMIx Standard: 4.2, Stable ABI: 0.0) | -61  | 1
        """)
    void aRankJoinsAndExitsWhenItLosesItsLauncher(String version, int lostConnection, int result) throws IOException {
        CommandResult rank = run(version, lostConnection, result).assertFails(1, "the PMIx connection was lost");
        assertEquals("", rank.out());
    }

    @Test
    void aRefusedHandlerIsAnErrorFromVersion4() throws IOException {
        run("OpenPMIx 4.2.2", -61, -1).assertFails(1, "PMIx_Register_event_handler of", "MOCK ERROR (-1)");
    }

    private CommandResult run(String version, int lostConnection, int result) throws IOException {
        Files.writeString(folder.resolve("mock.c"), MOCK);
        Command.of("gcc", "-shared", "-fPIC", "-o", "mock.so", "mock.c")
                .with("-DVERSION=\"" + version + "\"", "-DLOST_CONNECTION=" + lostConnection, "-DRESULT=" + result)
                .in(folder)
                .run()
                .assertStatus(0);
        return Command.oriel("java", "-cp", Command.TEST_CLASSES, LauncherPrograms.class.getName(), "gather")
                .environment("PMIX_NAMESPACE", "mock")
                .environment("ORIEL_PMIX_LIBRARY", folder.resolve("mock.so").toString())
                .run();
    }
}
