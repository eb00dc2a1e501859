package io.oriel.runtime.bootstrap;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.ffi.Libc;
import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A small shell process that reports the death of its rank. It prints the rank, and asks the launcher to abort the job.
 * Without it, Hydra names no rank and may report success, and Slurm lets the other ranks run on.
 *
 * <p>The shell shares the rank's descriptor to the launcher, so that the launcher gets the abort before it sees the
 * descriptor close. It is started with {@code posix_spawn}, because {@code ProcessBuilder} cannot pass a descriptor.
 */
final class PmiAbortWatchdog {
    /** The pause lets the launcher forward the message, which an abort would cut short. */
    private static final String SCRIPT = """
            read -r dismissed && exit
            echo "oriel: rank $1 of the job ended without closing it" >&2
            sleep 0.2
            echo cmd=abort exitcode=1
            """;

    private static final int NONE = -1;
    private static final int FIRST_PRIVATE_DESCRIPTOR = 3;
    private static final int O_CLOEXEC = 0x80000;

    /** This is larger than any C library's {@code posix_spawn_file_actions_t}. */
    private static final int ACTIONS_BYTES = 256;

    private static final int ARGUMENTS = 6;

    /** The writing end of the shell's input, which the kernel closes when this process ends. */
    private static final AtomicInteger PIPE = new AtomicInteger(NONE);

    private PmiAbortWatchdog() {}

    /** Starts this process's watchdog. If there is no shell, or no process can be started, the job runs without one. */
    static void start(int rank, int launcher) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ends = arena.allocate(JAVA_INT, 2);
            if (call("pipe2", ends.address(), O_CLOEXEC) == 0) {
                int reading = ends.getAtIndex(JAVA_INT, 0);
                int writing = ends.getAtIndex(JAVA_INT, 1);
                if (spawn(arena, reading, launcher, "/bin/sh", "-c", SCRIPT, "oriel-witness", Integer.toString(rank))) {
                    PIPE.set(writing);
                } else {
                    call("close", writing);
                }
                call("close", reading);
            }
        }
    }

    /** Lets the watchdog exit silently, if there is one. */
    static void stop() {
        int pipe = PIPE.getAndSet(NONE);
        if (pipe != NONE) {
            try (Arena arena = Arena.ofConfined()) {
                call("write", pipe, arena.allocateFrom("\n").address(), 1);
                call("close", pipe);
            }
        }
    }

    private static boolean spawn(Arena arena, int input, int output, String... words) {
        MemorySegment vector = arena.allocate(JAVA_LONG, words.length + 1L);
        for (int i = 0; i < words.length; i++) {
            vector.setAtIndex(JAVA_LONG, i, arena.allocateFrom(words[i]).address());
        }
        long actions = arena.allocate(ACTIONS_BYTES, Long.BYTES).address();
        if (call("posix_spawn_file_actions_init", actions) != 0) {
            return false;
        }
        int errors = call("posix_spawn_file_actions_adddup2", actions, input, 0)
                | call("posix_spawn_file_actions_adddup2", actions, output, 1);
        // The JDK leaves the application's files and sockets inheritable, and they must really close when the
        // application closes them.
        for (String name : Objects.requireNonNullElse(new File("/proc/self/fd").list(), new String[0])) {
            if (Integer.parseInt(name) >= FIRST_PRIVATE_DESCRIPTOR) {
                errors |= call("posix_spawn_file_actions_addclose", actions, Integer.parseInt(name));
            }
        }
        if (errors == 0) {
            long noVariables = arena.allocate(JAVA_LONG).address();
            errors = call("posix_spawn", 0, vector.get(JAVA_LONG, 0), actions, 0, vector.address(), noVariables);
        }
        call("posix_spawn_file_actions_destroy", actions);
        return errors == 0;
    }

    private static int call(String function, long... arguments) {
        long[] a = Arrays.copyOf(arguments, ARGUMENTS);
        return Libc.callInt(Libc.find(function), a[0], a[1], a[2], a[3], a[4], a[5]);
    }
}
