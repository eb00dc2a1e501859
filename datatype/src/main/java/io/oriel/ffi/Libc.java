package io.oriel.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/**
 * Calls to those functions of the C library that take integers and pointers only; each ignores the arguments that it
 * does not have. Like the kernel's own calls, they return minus the error number in place of -1.
 *
 * <p>One downcall handle serves them all: each further shape would add milliseconds to every rank's start.
 */
public final class Libc {
    public static final int EINTR = 4;

    /** Each thread's errno, and behind it room for a call's structs. */
    private static final ThreadLocal<MemorySegment> SCRATCH =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(JAVA_LONG, 5));

    private Libc() {}

    public static MemorySegment find(String name) {
        return Linker.nativeLinker().defaultLookup().findOrThrow(name);
    }

    /** Returns the address of four words that only this thread uses. */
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

    /** Returns the text for a negative result. */
    public static String describe(long result) {
        return UnsafeMemory.ALL.getString(callLong(find("strerror"), -result, 0, 0, 0, 0, 0));
    }
}
