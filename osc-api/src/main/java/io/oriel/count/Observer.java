package io.oriel.count;

import io.oriel.error.ErrorClass;
import org.jspecify.annotations.Nullable;

/** Hears of a process's windows, and of their rarer events. Any thread may call it, and waits for it; it must not throw. */
public interface Observer {
    void opened(WindowCounters window);

    void renamed(WindowCounters window);

    /** One of the window's counts of operations or atomics may have left zero. Called a few times in a window's life. */
    void used(WindowCounters window);

    /** The window's counts are final now. */
    void closed(WindowCounters window);

    /** The window is null for a message or a collective. Called on a hot path: it must be quick, and allocate nothing. */
    void waited(@Nullable WindowCounters window, Wait wait, long nanos);

    /** A lock was not free when it was asked for. As hot as {@link #waited}. */
    void contended(WindowCounters window);

    /** A call threw. The window is null if the call was to create one. */
    void failed(@Nullable WindowCounters window, ErrorClass errorClass);
}
