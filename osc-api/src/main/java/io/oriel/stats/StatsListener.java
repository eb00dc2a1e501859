package io.oriel.stats;

import io.oriel.error.ErrorClass;
import org.jspecify.annotations.Nullable;

/**
 * Is told of a process's windows and of their less frequent events. It is called in the thread that causes the event,
 * and must not throw.
 */
public interface StatsListener {
    void opened(WindowStats window);

    void renamed(WindowStats window);

    /**
     * Is called when one of the window's counts of operations or atomics may have become positive. That happens a few
     * times in a window's life.
     */
    void used(WindowStats window);

    /** Is called when the window has ended. Its counts are then final. */
    void closed(WindowStats window);

    /**
     * Reports a wait. The window is null for a message or a collective. This method is on a hot path, so it must be
     * quick and allocate nothing.
     */
    void waited(@Nullable WindowStats window, WaitKind waitKind, long nanos);

    /** Reports that a lock was not free when it was requested. This method is on a hot path too. */
    void contended(WindowStats window);

    /** Reports that a call threw. The window is null if the call was to create one. */
    void failed(@Nullable WindowStats window, ErrorClass errorClass);
}
