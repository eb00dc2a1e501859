package io.oriel.tests.window;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The system calls with which a rank restricts itself. */
public final class Linux {
    static final int RLIMIT_FSIZE = 1;
    static final int RLIMIT_NOFILE = 7;
    static final int RLIMIT_AS = 9;

    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"),
                    Linker.Option.firstVariadicArg(2));

    private Linux() {}

    /** Calls a function of the C library that takes up to six integers; returns its result, or minus the error number. */
    static int call(String function, long... arguments) {
        long[] a = Arrays.copyOf(arguments, 6);
        MemorySegment address = Linker.nativeLinker().defaultLookup().findOrThrow(function);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            int result = (int) CALL.invokeExact(address, errno, a[0], a[1], a[2], a[3], a[4], a[5]);
            return result == -1 ? -errno.get(JAVA_INT, 0) : result;
        } catch (Throwable e) {
            throw new AssertionError(function, e);
        }
    }

    /** Sets this process's soft limit on a resource, and returns the old one. */
    static long limit(int resource, long soft) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(JAVA_LONG, 2);
            assertEquals(0, call("getrlimit", resource, limits.address()));
            long old = limits.get(JAVA_LONG, 0);
            limits.set(JAVA_LONG, 0, soft);
            assertEquals(0, call("setrlimit", resource, limits.address()));
            return old;
        }
    }

    /** Returns, in bytes, a figure that a file under {@code /proc} gives in kB. */
    public static long bytes(String file, String label) throws IOException {
        for (String line : Files.readAllLines(Path.of(file))) {
            if (line.startsWith(label)) {
                return Long.parseLong(line.replaceAll("\\D", "")) << 10;
            }
        }
        throw new AssertionError(file + " has no " + label);
    }
}
