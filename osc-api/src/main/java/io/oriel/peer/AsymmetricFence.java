package io.oriel.peer;

import io.oriel.ffi.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The costly half of an asymmetric fence: it makes every other thread of the process pass a full memory fence. Those
 * threads then need no fence of their own between a store and a later load. See {@code membarrier(2)}.
 */
final class AsymmetricFence {
    private static final int SYS_MEMBARRIER = System.getProperty("os.arch").equals("amd64") ? 324 : 283;
    private static final int PRIVATE_EXPEDITED = 1 << 3;
    private static final int REGISTER_PRIVATE_EXPEDITED = 1 << 4;
    private static final MemorySegment SYSCALL = Libc.find("syscall");

    static {
        membarrier(REGISTER_PRIVATE_EXPEDITED);
    }

    private AsymmetricFence() {}

    static void run() {
        if (membarrier(PRIVATE_EXPEDITED) < 0) {
            // A sandbox may forbid the call. HotSpot stops each thread in turn to close a shared arena, which is a
            // fence too.
            Arena.ofShared().close();
        }
    }

    private static long membarrier(int command) {
        return Libc.callLong(SYSCALL, SYS_MEMBARRIER, command, 0, 0, 0, 0);
    }
}
