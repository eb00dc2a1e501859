package io.oriel.tests.messages;

import io.oriel.transport.SharedMemoryAllocator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ServiceLoader;

/** The kinds of buffer that take different paths. */
enum BufferKind {
    BYTE_ARRAY,
    LONG_ARRAY,
    HEAP_BUFFER,
    DIRECT_BUFFER,
    CONFINED,
    SHARED,
    /** Memory that the other ranks can map. */
    SHARED_HEAP;

    private static final SharedMemoryAllocator ALLOCATOR =
            ServiceLoader.load(SharedMemoryAllocator.class).findFirst().orElseThrow();

    /** A buffer to pass to Oriel, and the test's own view of its bytes. */
    record Sample(Object buffer, MemorySegment bytes, Runnable release) implements AutoCloseable {
        Sample(Object buffer, MemorySegment bytes) {
            this(buffer, bytes, () -> {});
        }

        @Override
        public void close() {
            release.run();
        }
    }

    /** Returns a zeroed buffer of at least this many bytes. */
    Sample allocate(int bytes) {
        int size = Math.ceilDiv(bytes, Long.BYTES) * Long.BYTES;
        return switch (this) {
            case BYTE_ARRAY -> {
                byte[] array = new byte[size];
                yield new Sample(array, MemorySegment.ofArray(array));
            }
            case LONG_ARRAY -> {
                long[] array = new long[size / Long.BYTES];
                yield new Sample(array, MemorySegment.ofArray(array));
            }
            case HEAP_BUFFER -> of(ByteBuffer.allocate(size));
            case DIRECT_BUFFER -> of(ByteBuffer.allocateDirect(size));
            case CONFINED -> of(Arena.ofConfined(), size);
            case SHARED -> of(Arena.ofShared(), size);
            case SHARED_HEAP -> {
                long address = ALLOCATOR.allocate(size, Long.BYTES);
                MemorySegment segment = MemorySegment.ofAddress(address).reinterpret(size);
                yield new Sample(segment, segment, () -> ALLOCATOR.free(address, size));
            }
        };
    }

    private static Sample of(ByteBuffer buffer) {
        MemorySegment bytes = MemorySegment.ofBuffer(buffer);
        return new Sample(buffer.order(ByteOrder.BIG_ENDIAN).position(buffer.capacity() / 2), bytes);
    }

    private static Sample of(Arena arena, int size) {
        MemorySegment segment = arena.allocate(size, Long.BYTES);
        return new Sample(segment, segment, arena::close);
    }
}
