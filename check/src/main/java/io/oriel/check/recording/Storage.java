package io.oriel.check.recording;

import io.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * Where the bytes of an array, buffer or segment are, so that all views of the same memory can be compared.
 *
 * @param array the array that holds them, or null for native memory
 * @param start the offset of byte 0 in that array, or its address
 */
record Storage(@Nullable Object array, long start) {
    private static final Storage NATIVE = new Storage(null, 0);

    static Storage of(@Nullable Object container) {
        if (container instanceof Buffer buffer) {
            return of(Buffers.segmentOf(buffer));
        } else if (container instanceof MemorySegment segment) {
            // A read-only segment does not reveal its array.
            return new Storage(segment.isNative() ? null : segment.heapBase().orElse(segment), segment.address());
        }
        return container == null ? NATIVE : new Storage(container, 0);
    }
}
