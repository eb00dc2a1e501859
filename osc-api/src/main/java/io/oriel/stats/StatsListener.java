package io.oriel.stats;

import io.oriel.error.ErrorClass;
import org.jspecify.annotations.Nullable;

/** Hears of a process's windows, and of their rarer events. Any thread may call it, and waits for it; it must not throw. */
public interface StatsListener {
    void opened(WindowStats window);

    void renamed(WindowStats window);

    /** One of the window's counts of operations or atomics may have left zero. Called a few times in a window's life. */
    void used(WindowStats window);

    /** The window's counts are final now. */
    void closed(WindowStats window);

    /** The window is null for a message or a collective. Called on a hot path: it must be quick, and allocate nothing. */
    void waited(@Nullable WindowStats window, WaitKind waitKind, long nanos);

    /** A lock was not free when it was asked for. As hot as {@link #waited}. */
    void contended(WindowStats window);

    /** A call threw. The window is null if the call was to create one. */
    void failed(@Nullable WindowStats window, ErrorClass errorClass);
}
