package io.oriel.rdma;

import io.oriel.ffi.Libc;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The JVM's signal handlers, which closing puts back. Fabric libraries install their own, and the JVM cannot live
 * without its SIGSEGV. Another thread may fault in between, so a library's own switch is still the first defence.
 */
public final class SavedSignalHandlers implements AutoCloseable {
    private static final MemorySegment SIGACTION = Libc.find("sigaction");
    private static final int LAST_STANDARD_SIGNAL = 31;

    /** More than a {@code struct sigaction}, which starts with the handler. */
    private static final int ACTION_BYTES = 256;

    private final Arena arena = Arena.ofConfined();

    /** By signal; the place of signal 0 is scratch. */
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
