package io.oriel.ffi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;

/**
 * Calls C functions whose arguments and result are integers or pointers. All of Oriel's downcalls go through this class.
 *
 * <p>Integers and pointers travel in the same registers, and a C function ignores arguments that it does not declare.
 * So three downcall handles serve every function. Linking a handle adds milliseconds to a rank's start, and each is
 * linked on first use. The caller narrows the result to the function's return type.
 */
public final class NativeCalls {
    private static final class SixArguments {
        static final MethodHandle CALL = link(6);
    }

    private static final class NineArguments {
        static final MethodHandle CALL = link(9);
    }

    private static final class WithErrno {
        static final MethodHandle CALL =
                link(6, Linker.Option.captureCallState("errno"), Linker.Option.firstVariadicArg(2));
    }

    private NativeCalls() {}

    public static long call(MemorySegment function, long a, long b, long c) {
        return call(function, a, b, c, 0, 0, 0);
    }

    public static long call(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) SixArguments.CALL.invokeExact(function, a, b, c, d, e, f);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static long call(
            MemorySegment function, long a, long b, long c, long d, long e, long f, long g, long h, long i) {
        try {
            return (long) NineArguments.CALL.invokeExact(function, a, b, c, d, e, f, g, h, i);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** Calls a function, and stores the {@code errno} that it leaves in the given segment. */
    static long callWithErrno(
            MemorySegment function, MemorySegment errno, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) WithErrno.CALL.invokeExact(function, errno, a, b, c, d, e, f);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** Returns a C function that ignores its arguments and runs an action, which must not throw. It is never freed. */
    public static MemorySegment upcall(Runnable action) {
        try {
            MethodHandle run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            return Linker.nativeLinker().upcallStub(run, FunctionDescriptor.ofVoid(), Arena.global());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Runnable has no run method", e);
        }
    }

    private static MethodHandle link(int arguments, Linker.Option... options) {
        MemoryLayout[] layouts = new MemoryLayout[arguments];
        Arrays.fill(layouts, JAVA_LONG);
        return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, layouts), options);
    }

    /** A downcall throws no checked exception, although {@code invokeExact} declares that it may. */
    private static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return (RuntimeException) thrown;
    }
}
