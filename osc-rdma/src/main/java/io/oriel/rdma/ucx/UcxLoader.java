package io.oriel.rdma.ucx;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.NativeLibraries;
import io.oriel.rdma.SavedSignalHandlers;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.NativeLibs;

/** Loads UCX and then jucx, once. If either is missing, the error says how to get it. */
final class UcxLoader {
    private static final String SETTING = "ORIEL_UCX_LIBRARY";
    private static final String SONAME = "libucp.so.0";

    private static @Nullable SymbolLookup loaded;

    private UcxLoader() {}

    static synchronized void load(Config config) {
        if (loaded == null) {
            requireJucx();
            new UcxConfig(config).beforeLoading();
            SymbolLookup symbols = NativeLibraries.load(
                    file(config.get(SETTING, SONAME)),
                    "install UCX (Debian's package is libucx0), or set " + SETTING + " to the path of " + SONAME);
            loadJucx();
            loaded = symbols;
        }
    }

    /** Returns a function of the loaded library. */
    static synchronized MemorySegment find(String function) {
        return Objects.requireNonNull(loaded).findOrThrow(function);
    }

    private static String file(String chosen) {
        return new File(chosen).isDirectory() ? new File(chosen, SONAME).getPath() : chosen;
    }

    private static void requireJucx() {
        try {
            Class<?> jucx = Class.forName("org.openucx.jucx.NativeLibs", false, UcxLoader.class.getClassLoader());
            // This lets jucx be on the class path while Oriel is on the module path.
            UcxLoader.class.getModule().addReads(jucx.getModule());
        } catch (ClassNotFoundException e) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "transport ucx needs jucx: put org.openucx:jucx:1.18.1 on the class path,"
                            + " or on the module path with --add-modules jucx",
                    e);
        }
    }

    /** Loads jucx, whose JNI library binds to the UCX that is already loaded. */
    private static void loadJucx() {
        String architecture = System.getProperty("os.arch");
        if (UcxLoader.class.getClassLoader().getResource("libjucx_" + architecture + ".so") == null) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "this jucx has no JNI library for " + architecture + ": use one built for it, or transport ofi");
        }
        try (SavedSignalHandlers _ = SavedSignalHandlers.save()) {
            NativeLibs.load();
        } catch (LinkageError e) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "cannot load jucx's JNI library (%s): java.io.tmpdir, now %s, must let it be written and executed"
                            .formatted(e.getMessage(), System.getProperty("java.io.tmpdir")),
                    e);
        }
        removeExtractedCopy();
    }

    /**
     * Removes jucx's temporary folder. jucx does so itself only when the JVM exits normally, which an aborted rank's
     * JVM does not.
     */
    private static void removeExtractedCopy() {
        try {
            for (String mapping : Files.readAllLines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
                if (mapping.contains("/libjucx_") && mapping.matches(".*/jucx\\d+/libjucx_\\w+\\.so")) {
                    Path copy = Path.of(mapping.substring(mapping.indexOf('/')));
                    Files.delete(copy);
                    Files.delete(copy.getParent());
                    return;
                }
            }
        } catch (IOException | IllegalArgumentException e) {
            System.getLogger("io.oriel").log(System.Logger.Level.DEBUG, "jucx's temporary folder stays until exit", e);
        }
    }
}
