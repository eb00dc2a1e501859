package io.oriel.peer;

import io.oriel.transport.RemoteMemory;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a target's window that is reached in one way: the whole window, or an attachment of a dynamic one.
 *
 * @param start its first byte, as an offset in the window
 * @param mappedAddress where that byte is in this process, or 0
 * @param memory for the backend's own reads and writes; null if only messages will do
 */
public record TargetRange(
        long start, long end, long mappedAddress, @Nullable RemoteMemory memory) {
    /** Any offset, by messages, which the target checks. */
    public static final TargetRange AM_ONLY = new TargetRange(0, Long.MAX_VALUE, 0, null);

    /** Returns where an offset in the window is in this process, if the span is mapped. */
    public long address(long offset) {
        return mappedAddress + offset - start;
    }

    /** Frees what the backend keeps for the span. */
    public void close() {
        if (memory != null) {
            memory.close();
        }
    }
}
