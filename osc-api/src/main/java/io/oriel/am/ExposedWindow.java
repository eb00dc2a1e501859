package io.oriel.am;

import io.oriel.accumulate.LocalAccumulator;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.state.PscwPartners;
import org.jspecify.annotations.Nullable;

/**
 * This rank's part of a window, as the {@link AmHandler} needs it.
 *
 * @param id the window's id, which is the same on all its ranks and is never reused
 * @param attachments the attached regions, or null unless the window is dynamic
 */
public record ExposedWindow(
        long id,
        int rank,
        long base,
        long size,
        long stateAddress,
        long stateBytes,
        LocalAccumulator accumulator,
        PscwPartners partners,
        @Nullable AttachedRegions attachments) {
    /** Tells whether the window holds all offsets from {@code start} up to {@code end}. */
    boolean exposes(long start, long end) {
        return start >= 0 && start <= end && (attachments == null ? end <= size : attachments.covers(start, end));
    }
}
