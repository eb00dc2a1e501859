package io.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.oriel.memory.Buffers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;

/** A buffer as a user passes it, and a segment through which a test sees the same bytes. */
public record TestBuffer(Object buffer, MemorySegment view) {
    /**
     * Returns one buffer of each kind except {@code boolean[]}. Each has {@code bytes} bytes, which must be a multiple
     * of 8.
     */
    public static List<TestBuffer> everyKind(int bytes, Arena confined, Arena shared) {
        ByteBuffer heap = ByteBuffer.allocate(bytes + 3).slice(3, bytes);
        ByteBuffer direct = ByteBuffer.allocateDirect(bytes + 5).slice(5, bytes);
        return List.of(
                of(new byte[bytes], MemorySegment::ofArray),
                of(new short[bytes / 2], MemorySegment::ofArray),
                of(new char[bytes / 2], MemorySegment::ofArray),
                of(new int[bytes / 4], MemorySegment::ofArray),
                of(new float[bytes / 4], MemorySegment::ofArray),
                of(new long[bytes / 8], MemorySegment::ofArray),
                of(new double[bytes / 8], MemorySegment::ofArray),
                of(MemorySegment.ofArray(new int[bytes]).asSlice(1, bytes), s -> s),
                of(confined.allocate(bytes), s -> s),
                of(shared.allocate(bytes), s -> s),
                of(Arena.ofAuto().allocate(bytes), s -> s),
                through(confined.allocate(bytes), s -> s.asByteBuffer().asIntBuffer()),
                through(shared.allocate(bytes), s -> s.asByteBuffer().position(1)),
                through(MemorySegment.ofBuffer(direct), _ -> direct.position(2).limit(3)),
                through(
                        MemorySegment.ofBuffer(heap),
                        _ -> heap.order(ByteOrder.BIG_ENDIAN).asDoubleBuffer().position(1)),
                of(LongBuffer.allocate(bytes / 8), MemorySegment::ofBuffer));
    }

    private static <T> TestBuffer of(T buffer, Function<T, MemorySegment> view) {
        return new TestBuffer(buffer, view.apply(buffer));
    }

    private static TestBuffer through(MemorySegment view, Function<MemorySegment, Object> buffer) {
        return new TestBuffer(buffer.apply(view), view);
    }

    public long address() {
        return Buffers.address(buffer, 0, view.byteSize(), true);
    }

    public Object base() {
        return address() == Buffers.UNPINNED ? buffer : null;
    }

    public byte[] contents() {
        return view.toArray(JAVA_BYTE);
    }

    /** Fills the buffer with random bytes, and returns them. */
    public byte[] scramble(SplittableRandom random) {
        byte[] bytes = new byte[(int) view.byteSize()];
        random.nextBytes(bytes);
        view.copyFrom(MemorySegment.ofArray(bytes));
        return bytes;
    }

    @Override
    public String toString() {
        return buffer.getClass().getSimpleName();
    }
}
