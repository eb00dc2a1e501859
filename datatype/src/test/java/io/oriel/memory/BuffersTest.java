package io.oriel.memory;

import static io.oriel.datatype.DatatypeAssertions.assertRefused;
import static io.oriel.error.ErrorClass.BUFFER;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.TestBuffer;
import io.oriel.datatype.layout.PredefinedType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BuffersTest {
    @Test
    void everyKindIsCheckedAgainstItsWholeCapacity() {
        try (Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared()) {
            for (TestBuffer storage : TestBuffer.everyKind(64, confined, shared)) {
                MemorySegment view = storage.view();
                boolean raw = view.isNative() && !view.scope().equals(shared.scope());
                assertEquals(raw ? view.address() : Buffers.UNPINNED, storage.address(), storage::toString);
                assertEquals(64, Buffers.byteSize(storage.buffer()));
                assertEquals(view.scope().equals(confined.scope()), Buffers.isConfined(storage.buffer()));
                assertRefused(BUFFER, "up to 65", () -> Buffers.address(storage.buffer(), 0, 65, false));
                assertRefused(BUFFER, "bytes -1", () -> Buffers.address(storage.buffer(), -1, 8, false));
            }
        }
    }

    @Test
    void theClassOfAScopeTellsArenasApart() {
        try (Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared()) {
            List<MemorySegment> lasting = List.of(
                    Arena.global().allocate(1),
                    Arena.ofAuto().allocate(1),
                    MemorySegment.ofBuffer(ByteBuffer.allocateDirect(1)));
            for (MemorySegment segment : lasting) {
                assertFalse(Buffers.isCloseable(segment));
                assertEquals(segment.address(), Buffers.address(segment, 0, 1, true));
            }
            assertTrue(Buffers.isCloseable(confined.allocate(1)) && Buffers.isCloseable(shared.allocate(1)));
            assertFalse(Buffers.isShared(confined.allocate(1)) || Buffers.isConfined(shared.allocate(1)));
        }
    }

    @Test
    void closedAndForeignArenasAreRefused() throws Exception {
        for (Arena arena : List.of(Arena.ofConfined(), Arena.ofShared())) {
            MemorySegment segment = arena.allocate(8);
            List<Object> buffers = List.of(segment, segment.asByteBuffer().asLongBuffer());
            for (Object buffer : buffers) {
                Buffers.address(buffer, 0, 8, true);
                if (Buffers.isConfined(buffer)) {
                    CompletableFuture.runAsync(() ->
                                    assertRefused(BUFFER, "another thread", () -> Buffers.address(buffer, 0, 8, false)))
                            .get(30, TimeUnit.SECONDS);
                }
            }
            arena.close();
            buffers.forEach(buffer -> assertRefused(BUFFER, "closed", () -> Buffers.address(buffer, 0, 8, false)));
        }
    }

    @Test
    void readOnlyBuffersCanOnlyBeRead() {
        for (Object buffer : List.of(
                ByteBuffer.allocate(8).asReadOnlyBuffer(),
                ByteBuffer.allocateDirect(8).asReadOnlyBuffer().asIntBuffer(),
                MemorySegment.ofArray(new long[1]).asReadOnly(),
                Arena.ofAuto().allocate(8).asReadOnly())) {
            Buffers.address(buffer, 0, 8, false);
            assertRefused(BUFFER, "read-only", () -> Buffers.address(buffer, 0, 8, true));
        }
    }

    @Test
    void otherObjectsAreNamed() {
        assertRefused(BUFFER, "is null", () -> Buffers.address(null, 0, 0, false));
        assertRefused(BUFFER, "java.lang.Long[]", () -> Buffers.address(new Long[1], 0, 8, false));
        assertRefused(BUFFER, "long[][]", () -> PredefinedType.ofBuffer(new long[1][1]));
        assertRefused(BUFFER, "wraps a String", () -> Buffers.address(CharBuffer.wrap("text"), 0, 8, false));
    }

    @Test
    void carriersAreElementTypes() {
        ByteBuffer bytes = ByteBuffer.allocate(8);
        List<PredefinedType> typed = List.of(
                PredefinedType.UINT16,
                PredefinedType.SHORT,
                PredefinedType.INT,
                PredefinedType.LONG,
                PredefinedType.FLOAT,
                PredefinedType.DOUBLE);
        assertEquals(
                typed,
                Stream.<Object>of(new char[0], new short[0], new int[0], new long[0], new float[0], new double[0])
                        .map(PredefinedType::ofBuffer)
                        .toList());
        assertEquals(
                typed,
                Stream.<Object>of(
                                bytes.asCharBuffer(),
                                bytes.asShortBuffer(),
                                bytes.asIntBuffer(),
                                bytes.asLongBuffer(),
                                bytes.asFloatBuffer(),
                                bytes.asDoubleBuffer())
                        .map(PredefinedType::ofBuffer)
                        .toList());
        assertEquals(PredefinedType.BYTE, PredefinedType.ofBuffer(new byte[0]));
        assertEquals(PredefinedType.BOOLEAN, PredefinedType.ofBuffer(new boolean[0]));
        assertNull(PredefinedType.ofBuffer(bytes));
        assertNull(PredefinedType.ofBuffer(MemorySegment.NULL));
    }

    @Test
    void moreBuffersThanTheCacheHoldsKeepTheirOwnAddresses() {
        ByteBuffer block = ByteBuffer.allocateDirect(20_000);
        long address = MemorySegment.ofBuffer(block).address();
        List<ByteBuffer> slices = Stream.iterate(0, i -> i + 1)
                .limit(20_000)
                .map(i -> block.slice(i, 1))
                .toList();
        for (int i = 0; i < 2 * slices.size(); i++) {
            assertEquals(address + i % slices.size(), Buffers.address(slices.get(i % slices.size()), 0, 1, true));
        }
    }

    @Test
    void theCacheKeepsNoMemoryAlive() {
        ByteBuffer kept = ByteBuffer.allocate(8);
        assertEquals(8, Buffers.segmentOf(kept).byteSize());
        List<WeakReference<Object>> dropped =
                List.of(used(new byte[8], ByteBuffer::wrap), used(ByteBuffer.allocateDirect(8), direct -> direct));
        System.gc();
        dropped.forEach(memory -> assertNull(memory.get()));
        assertEquals(MemorySegment.ofBuffer(kept), Buffers.segmentOf(kept));
    }

    private static <T> WeakReference<Object> used(T memory, Function<T, ByteBuffer> buffer) {
        assertEquals(8, Buffers.segmentOf(buffer.apply(memory)).byteSize());
        return new WeakReference<>(memory);
    }
}
