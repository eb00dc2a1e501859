package io.oriel.window.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The segments through which the application sees memory that Oriel has allocated or mapped for one window. They share an arena, so that an access after
 * the window's end throws. The arena is opened only for the first segment, because closing a shared arena stops every thread of the JVM for a moment.
 */
public final class WindowViews {
    private @Nullable Arena arena;
    private boolean closed;

    /** Returns a segment over some memory, or null once the views have been closed. */
    public synchronized @Nullable MemorySegment of(long address, long bytes) {
        if (closed) {
            return null;
        }
        if (arena == null) {
            arena = Arena.ofShared();
        }
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }

    /** Closes all views, or throws IllegalStateException if one is in use. */
    public synchronized void close() {
        if (arena != null) {
            arena.close();
        }
        closed = true;
    }
}
