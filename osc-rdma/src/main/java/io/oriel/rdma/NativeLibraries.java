package io.oriel.rdma;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.Libc;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Map;

/** Loads a fabric's native library into the JVM. */
public final class NativeLibraries {

    private static final int RTLD_LAZY = 1;

    private static Map<String, String> exported = Map.of();

    private NativeLibraries() {}

    /**
     * Sets a variable in the environment that C code sees. A value that the user has set stays, unless
     * {@code overwrite} is true.
     */
    public static void setenv(String name, String value, boolean overwrite) {
        try (Arena arena = Arena.ofConfined()) {
            NativeCalls.call(
                    Libc.find("setenv"),
                    arena.allocateFrom(name).address(),
                    arena.allocateFrom(value).address(),
                    overwrite ? 1 : 0);
        }
    }

    /**
     * Gives C code the variables of one job, in place of those that the previous call has set.
     *
     * @param config has the values from the environment, which an earlier job may have replaced
     */
    public static synchronized void export(Map<String, String> variables, Config config) {
        for (String name : exported.keySet()) {
            String original = config.find(name);
            if (!variables.containsKey(name) && original != null) {
                setenv(name, original, true);
            } else if (!variables.containsKey(name)) {
                try (Arena arena = Arena.ofConfined()) {
                    NativeCalls.call(
                            Libc.find("unsetenv"), arena.allocateFrom(name).address(), 0, 0);
                }
            }
        }
        variables.forEach((name, value) -> {
            if (!value.equals(exported.get(name))) {
                setenv(name, value, true);
            }
        });
        exported = Map.copyOf(variables);
    }

    /**
     * Loads a library permanently, and preserves the JVM's signal handlers.
     *
     * @param file a path, or a name for the dynamic linker to search for
     * @param hint what the user can do if the library cannot be loaded
     * @throws OrielException with the dynamic linker's reason and the hint
     */
    public static SymbolLookup load(String file, String hint) {
        MemorySegment dlerror = Libc.find("dlerror");
        try (SavedSignalHandlers _ = SavedSignalHandlers.save();
                Arena arena = Arena.ofConfined()) {
            // The JDK's own lookup does not say why it failed.
            if (NativeCalls.call(Libc.find("dlopen"), arena.allocateFrom(file).address(), RTLD_LAZY, 0) == 0) {
                long reason = NativeCalls.call(dlerror, 0, 0, 0);
                throw new OrielException(
                        ErrorClass.OTHER,
                        "cannot load %s (%s): %s"
                                .formatted(
                                        file,
                                        reason == 0 ? "no reason given" : UnsafeMemory.ALL.getString(reason),
                                        hint));
            }
            return SymbolLookup.libraryLookup(file, Arena.global());
        }
    }
}
