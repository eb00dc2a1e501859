package io.oriel.tests.messages;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/** Makes the kernel refuse this rank's cross-memory copies, with a seccomp filter such as containers have. */
public final class ForbidCopy implements Runnable {
    private static final boolean AMD64 = System.getProperty("os.arch").equals("amd64");
    private static final int PRCTL = AMD64 ? 157 : 167;
    private static final int SECCOMP = AMD64 ? 317 : 277;
    private static final int PROCESS_VM_READV = AMD64 ? 310 : 270;
    private static final int PROCESS_VM_WRITEV = PROCESS_VM_READV + 1;

    private static final int SET_NO_NEW_PRIVS = 38;
    private static final int SET_MODE_FILTER = 1;
    private static final int ALL_THREADS = 1;

    private static final int LOAD_WORD = 0x20;
    private static final int JUMP_IF_EQUAL = 0x15;
    private static final int RETURN = 0x06;
    private static final int ALLOW = 0x7fff0000;
    private static final int FAIL_WITH_EPERM = 0x00050001;

    @Override
    public void run() {
        try (Arena arena = Arena.ofConfined()) {
            long[] filter = {
                instruction(LOAD_WORD, 0, 0),
                instruction(JUMP_IF_EQUAL, 2, PROCESS_VM_READV),
                instruction(JUMP_IF_EQUAL, 1, PROCESS_VM_WRITEV),
                instruction(RETURN, 0, ALLOW),
                instruction(RETURN, 0, FAIL_WITH_EPERM)
            };
            MemorySegment program = arena.allocate(ADDRESS, 2);
            program.set(JAVA_SHORT, 0, (short) filter.length);
            program.setAtIndex(ADDRESS, 1, arena.allocateFrom(JAVA_LONG, filter));
            assertEquals(0, syscall(PRCTL, SET_NO_NEW_PRIVS, 1, 0));
            assertEquals(0, syscall(SECCOMP, SET_MODE_FILTER, ALL_THREADS, program.address()));
            // Unfiltered, a copy of nothing succeeds.
            assertEquals(-1, syscall(PROCESS_VM_READV, ProcessHandle.current().pid(), 0, 0));
        }
    }

    /** Returns a little-endian {@code sock_filter}. */
    private static long instruction(int code, int skipIfTrue, int operand) {
        return code + ((long) skipIfTrue << 16) + ((long) operand << 32);
    }

    private static long syscall(long number, long first, long second, long third) {
        Linker linker = Linker.nativeLinker();
        var signature = FunctionDescriptor.of(
                JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        try {
            return (long) linker.downcallHandle(
                            linker.defaultLookup().findOrThrow("syscall"), signature, Linker.Option.firstVariadicArg(1))
                    .invokeExact(number, first, second, third, 0L, 0L, 0L);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
