package io.oriel.tests.window;

import io.oriel.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;

/** The kinds of buffer that an operation takes. */
enum BufferStorage {
    BYTE_ARRAY,
    LONG_ARRAY,
    HEAP_SEGMENT,
    CONFINED_SEGMENT,
    SHARED_SEGMENT,
    AUTOMATIC_SEGMENT,
    ALLOC_MEM,
    HEAP_BYTE_BUFFER,
    HEAP_LONG_BUFFER,
    DIRECT_BYTE_BUFFER,
    DIRECT_LONG_BUFFER,
    CONFINED_BYTE_BUFFER,
    SHARED_BYTE_BUFFER;

    /**
     * @param object what is passed to Oriel
     * @param bytes the test's view of it
     */
    record Buffer(Object object, MemorySegment bytes) {}

    /** The arenas of a test's buffers. */
    record Arenas(Arena confined, Arena shared) implements AutoCloseable {
        Arenas() {
            this(Arena.ofConfined(), Arena.ofShared());
        }

        @Override
        public void close() {
            confined.close();
            shared.close();
        }
    }

    /** Returns a buffer with a copy of some bytes, padded to whole {@code long}s. */
    Buffer copyOf(MemorySegment contents, Arenas arenas) {
        int words = Math.toIntExact(Math.ceilDiv(contents.byteSize(), Long.BYTES));
        int bytes = words * Long.BYTES;
        Object object = switch (this) {
            case BYTE_ARRAY -> new byte[bytes];
            case LONG_ARRAY -> new long[words];
            case HEAP_SEGMENT -> MemorySegment.ofArray(new byte[bytes + 3]).asSlice(3);
            case CONFINED_SEGMENT -> arenas.confined().allocate(bytes);
            case SHARED_SEGMENT -> arenas.shared().allocate(bytes);
            case AUTOMATIC_SEGMENT -> Arena.ofAuto().allocate(bytes + 1L).asSlice(1);
            case ALLOC_MEM -> Window.allocMem(bytes, arenas.confined());
            case HEAP_BYTE_BUFFER -> ByteBuffer.allocate(bytes + 5).slice(5, bytes);
            case HEAP_LONG_BUFFER -> LongBuffer.allocate(words);
            case DIRECT_BYTE_BUFFER -> ByteBuffer.allocateDirect(bytes);
            case DIRECT_LONG_BUFFER ->
                ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder()).asLongBuffer();
            case CONFINED_BYTE_BUFFER -> arenas.confined().allocate(bytes).asByteBuffer();
            case SHARED_BYTE_BUFFER -> arenas.shared().allocate(bytes).asByteBuffer();
        };
        MemorySegment view = switch (object) {
            case byte[] array -> MemorySegment.ofArray(array);
            case long[] array -> MemorySegment.ofArray(array);
            case java.nio.Buffer nio -> MemorySegment.ofBuffer(nio);
            default -> (MemorySegment) object;
        };
        return new Buffer(object, view.copyFrom(contents).asSlice(0, contents.byteSize()));
    }
}
