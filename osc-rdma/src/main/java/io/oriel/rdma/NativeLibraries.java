package io.oriel.rdma;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.Libc;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;

/** Loads a fabric's native library into the JVM. */
public final class NativeLibraries {

    private static final int RTLD_LAZY = 1;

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
