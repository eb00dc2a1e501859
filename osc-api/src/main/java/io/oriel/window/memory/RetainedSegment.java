package io.oriel.window.memory;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * An application's segment that must stay valid for other processes. Until this object is closed, it keeps the segment
 * reachable and its arena open.
 */
public final class RetainedSegment implements AutoCloseable {
    private final MemorySegment segment;
    private final boolean held;

    /**
     * Checks a segment and retains it. Any empty segment is accepted, because it exposes nothing.
     *
     * @param refusal the error class to throw if the segment cannot be exposed
     */
    public RetainedSegment(@Nullable MemorySegment segment, ErrorClass refusal) {
        if (segment == null) {
            throw new OrielException(refusal, "the memory is null; to expose none, pass MemorySegment.NULL");
        }
        this.segment = segment;
        String flaw = segment.byteSize() == 0 ? null : problem(segment);
        held = flaw == null && segment.byteSize() > 0 && Buffers.isCloseable(segment);
        if (held && !ArenaKeepAlive.acquire(segment)) {
            flaw = "its arena is closed";
        }
        if (flaw != null) {
            throw new OrielException(refusal, "cannot expose " + segment.byteSize() + " bytes: " + flaw);
        }
    }

    private static @Nullable String problem(MemorySegment segment) {
        if (!segment.isNative()) {
            return "they are on the Java heap, where they can move; use Window.allocMem or another native segment";
        }
        if (segment.isReadOnly()) {
            return "the segment is read-only";
        }
        if (!segment.scope().isAlive()) {
            return "its arena is closed";
        }
        if (Buffers.isConfined(segment)) {
            return "its arena is confined to one thread, but other ranks will use it; use Arena.ofShared or ofAuto";
        }
        return null;
    }

    public MemorySegment segment() {
        return segment;
    }

    @Override
    public void close() {
        if (held) {
            ArenaKeepAlive.release(segment);
        }
    }
}
