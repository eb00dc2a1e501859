package io.oriel.rdma;

import io.oriel.ffi.Libc;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Saves the JVM's signal handlers, and restores them when it is closed. Fabric libraries install their own handlers,
 * and the JVM cannot work without its handler for SIGSEGV. Another thread may fault before the handlers are restored,
 * so Oriel also uses each library's own switch to turn its handlers off.
 */
public final class SavedSignalHandlers implements AutoCloseable {
    private static final MemorySegment SIGACTION = Libc.find("sigaction");
    private static final int LAST_STANDARD_SIGNAL = 31;

    /** This is larger than a {@code struct sigaction}, which starts with the handler. */
    private static final int ACTION_BYTES = 256;

    private final Arena arena = Arena.ofConfined();

    /** The saved actions by signal number. The entry for signal 0 is scratch memory. */
    private final long actions = arena.allocate((LAST_STANDARD_SIGNAL + 1L) * ACTION_BYTES, Long.BYTES)
            .address();

    private SavedSignalHandlers() {}

    public static SavedSignalHandlers save() {
        SavedSignalHandlers kept = new SavedSignalHandlers();
        for (int signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
            NativeCalls.call(SIGACTION, signal, 0, kept.action(signal));
        }
        return kept;
    }

    @Override
    public void close() {
        for (int signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
            NativeCalls.call(SIGACTION, signal, 0, action(0));
            if (UnsafeMemory.getLong(action(0)) != UnsafeMemory.getLong(action(signal))) {
                NativeCalls.call(SIGACTION, signal, action(signal), 0);
            }
        }
        arena.close();
    }

    private long action(int signal) {
        return actions + (long) signal * ACTION_BYTES;
    }
}
