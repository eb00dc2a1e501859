package io.oriel.peer;

import io.oriel.transport.RemoteMemory;
import org.jspecify.annotations.Nullable;

/**
 * A range of a target's window that is reached in one way. It is either the whole window, or one attached region of a
 * dynamic window.
 *
 * @param start the offset of its first byte in the window
 * @param mappedAddress the address of that byte in this process, or 0 if it is not mapped
 * @param memory the range for the transport's RMA reads and writes, or null if only active messages can reach it
 */
public record TargetRange(
        long start, long end, long mappedAddress, @Nullable RemoteMemory memory) {
    /** Stands for any offset that is reached by active messages, whose range the target checks. */
    public static final TargetRange AM_ONLY = new TargetRange(0, Long.MAX_VALUE, 0, null);

    /** Tells whether this is {@link #AM_ONLY}. A record's {@code equals} is linked on first use, which would lengthen the start of every rank. */
    boolean isAmOnly() {
        return end == AM_ONLY.end;
    }

    /** Returns the address in this process of an offset in the window. The range must be mapped. */
    public long address(long offset) {
        return mappedAddress + offset - start;
    }

    /** Releases the range's unpacked key. */
    public void close() {
        if (memory != null) {
            memory.close();
        }
    }
}
