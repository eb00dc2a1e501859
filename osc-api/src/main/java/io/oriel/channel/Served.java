package io.oriel.channel;

import io.oriel.accumulate.Accumulator;
import io.oriel.exposure.Attachments;
import org.jspecify.annotations.Nullable;

/**
 * A window as the messages for it find it.
 *
 * @param id the window's number, the same on all its ranks and never reused
 * @param attachments null unless the window is dynamic
 */
public record Served(
        long id,
        int rank,
        long base,
        long size,
        long control,
        long controlBytes,
        Accumulator accumulator,
        @Nullable Attachments attachments,
        Faults faults) {}
