package io.oriel.tests.window;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Window;
import io.oriel.ffi.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A registration cache has to learn when a window's pages are freed. Otherwise it would later reuse their stale
 * registration.
 */
class FreedPagesTest {
    /** Counts the bytes that UCX's memory hooks report as unmapped within one range. */
    private static final String WATCHER = """
            #include <ucm/api/ucm.h>
            static char *low, *high;
            static long unmapped;
            static void count(ucm_event_type_t type, ucm_event_t *event, void *unused) {
                char *start = event->vm_unmapped.address;
                if (start >= low && start < high) unmapped += event->vm_unmapped.size;
            }
            static long installed;
            __attribute__((constructor)) static void install(void) {
                installed = ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, count, 0);
            }
            long watch(char *from, long bytes) {
                low = from;
                high = from + bytes;
                return installed;
            }
            long seen(void) { return unmapped; }
            """;

    private static final long BYTES = 4 << 20;

    static final class Program {
        static void main(String[] library) {
            SymbolLookup watcher = SymbolLookup.libraryLookup(library[0], Arena.global());
            try (Arena arena = Arena.ofConfined()) {
                long start = Window.allocMem(BYTES, arena).address() & -4096;
                assertEquals(0, Libc.callLong(watcher.findOrThrow("watch"), start, BYTES, 0, 0, 0, 0));
            }
            long seen = Libc.callLong(watcher.findOrThrow("seen"), 0, 0, 0, 0, 0, 0);
            assertTrue(seen >= BYTES, "UCX saw " + seen + " bytes go");
        }
    }

    @Test
    void theHooksOfUcxSeeFreedPages(@TempDir Path folder) throws Exception {
        String library = folder.resolve("watcher.so").toString();
        Path source = Files.writeString(folder.resolve("watcher.c"), WATCHER);
        Process gcc = new ProcessBuilder("gcc", "-shared", "-fPIC", source.toString(), "-o", library, "-lucm", "-lucs")
                .inheritIO()
                .start();
        assertTrue(gcc.waitFor(1, TimeUnit.MINUTES));
        assertEquals(0, gcc.exitValue());
        // Preloading installs the hooks before the JVM has threads. The JVM needs the signals for itself.
        Map<String, String> variables = Map.of("LD_PRELOAD", library, "UCX_ERROR_SIGNALS", "", "UCX_DEBUG_SIGNO", "0");
        WholeJob.Ending ending = new WholeJob("sm", 1, variables).run(Program.class, library);
        assertEquals(0, ending.status(), ending.output());
    }
}
