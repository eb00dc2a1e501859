package io.oriel.tests.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;

/** Makes the kernel refuse cross-memory attach in this process, as a container's seccomp profile may. */
public final class NoCrossMemoryCopy implements Runnable {
    private static final boolean AMD64 = System.getProperty("os.arch").equals("amd64");
    private static final int SYS_PROCESS_VM_READV = AMD64 ? 310 : 270;
    private static final int SYS_PROCESS_VM_WRITEV = AMD64 ? 311 : 271;
    private static final int SYS_SECCOMP = AMD64 ? 317 : 277;

    private static final int EPERM = 1;
    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final int SET_MODE_FILTER = 1;
    private static final int FLAG_TSYNC = 1;

    private static final int LOAD_WORD = 0x20;
    private static final int JUMP_IF_EQUAL = 0x15;
    private static final int RETURN = 0x06;
    private static final int ALLOW = 0x7fff0000;
    private static final int ERRNO = 0x00050000;

    private static final AtomicBoolean IN_FORCE = new AtomicBoolean();

    static boolean isInForce() {
        return IN_FORCE.get();
    }

    @Override
    public void run() {
        IN_FORCE.set(true);
        try (Arena arena = Arena.ofConfined()) {
            long[] filter = {
                instruction(LOAD_WORD, 0, 0),
                instruction(JUMP_IF_EQUAL, 2, SYS_PROCESS_VM_READV),
                instruction(JUMP_IF_EQUAL, 1, SYS_PROCESS_VM_WRITEV),
                instruction(RETURN, 0, ALLOW),
                instruction(RETURN, 0, ERRNO | EPERM)
            };
            MemorySegment program = arena.allocateFrom(
                    JAVA_LONG,
                    filter.length,
                    arena.allocateFrom(JAVA_LONG, filter).address());
            assertEquals(0, Linux.call("prctl", PR_SET_NO_NEW_PRIVS, 1));
            assertEquals(0, Linux.call("syscall", SYS_SECCOMP, SET_MODE_FILTER, FLAG_TSYNC, program.address()));

            long pid = ProcessHandle.current().pid();
            long iovec = arena.allocateFrom(JAVA_LONG, arena.allocate(1).address(), 1)
                    .address();
            assertEquals(-EPERM, Linux.call("process_vm_readv", pid, iovec, 1, iovec, 1));
            assertEquals(-EPERM, Linux.call("process_vm_writev", pid, iovec, 1, iovec, 1));
        }
    }

    /** Returns a little-endian {@code struct sock_filter}. */
    private static long instruction(int code, long skipIfTrue, long operand) {
        return code | skipIfTrue << 16 | operand << 32;
    }
}
