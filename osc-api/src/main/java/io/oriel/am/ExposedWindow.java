package io.oriel.am;

import io.oriel.accumulate.LocalAccumulator;
import io.oriel.window.memory.AttachedRegions;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A window as the messages for it find it.
 *
 * @param id the window's number, the same on all its ranks and never reused
 * @param attachments null unless the window is dynamic
 * @param errors by process, where the failures of this rank's operations on that process go
 */
public record ExposedWindow(
        long id,
        int rank,
        long base,
        long size,
        long stateAddress,
        long stateBytes,
        LocalAccumulator accumulator,
        @Nullable AttachedRegions attachments,
        IntFunction<@Nullable ErrorSink> errors) {
    /** Tells whether the window holds all offsets from {@code start} up to {@code end}. */
    boolean exposes(long start, long end) {
        return start >= 0 && start <= end && (attachments == null ? end <= size : attachments.covers(start, end));
    }
}
