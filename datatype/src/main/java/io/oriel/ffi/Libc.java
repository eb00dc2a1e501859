package io.oriel.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/**
 * Calls those functions of the C library that take only integers and pointers. A function ignores the arguments that it
 * does not declare. Like the kernel's system calls, the methods return the negated error number in place of -1.
 *
 * <p>One downcall handle serves all functions, because each further signature would add milliseconds to every rank's
 * start.
 */
public final class Libc {
    public static final int EINTR = 4;

    /** Each thread's errno, followed by room for the structs of a call. */
    private static final ThreadLocal<MemorySegment> SCRATCH =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(JAVA_LONG, 5));

    private Libc() {}

    public static MemorySegment find(String name) {
        return Linker.nativeLinker().defaultLookup().findOrThrow(name);
    }

    /** Returns the address of four longs that only this thread uses. */
    public static long threadScratch() {
        return SCRATCH.get().address() + Long.BYTES;
    }

    /** Calls a function that returns an {@code int}. */
    public static int callInt(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        MemorySegment errno = SCRATCH.get();
        int result = (int) NativeCalls.callWithErrno(function, errno, a, b, c, d, e, f);
        return result == -1 ? -errno.get(JAVA_INT, 0) : result;
    }

    public static int callInt(MemorySegment function, long a, long b, long c, long d) {
        return callInt(function, a, b, c, d, 0, 0);
    }

    /** Calls a function that returns a {@code long} or a pointer. */
    public static long callLong(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        MemorySegment errno = SCRATCH.get();
        long result = NativeCalls.callWithErrno(function, errno, a, b, c, d, e, f);
        return result == -1 ? -errno.get(JAVA_INT, 0) : result;
    }

    /** Returns the error text for a negative result. */
    public static String describe(long result) {
        return UnsafeMemory.ALL.getString(callLong(find("strerror"), -result, 0, 0, 0, 0, 0));
    }
}
