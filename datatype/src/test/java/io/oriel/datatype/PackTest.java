package io.oriel.datatype;

import static io.oriel.datatype.DatatypeAssertions.assertRefused;
import static io.oriel.error.ErrorClass.ARG;
import static io.oriel.error.ErrorClass.BUFFER;
import static io.oriel.error.ErrorClass.COUNT;
import static io.oriel.error.ErrorClass.TYPE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.nio.IntBuffer;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class PackTest {
    private static final int BYTES = 4096;

    @Test
    void randomTypesPackAndUnpackInChunks() {
        var random = new SplittableRandom(2);
        var types = new RandomTypes(random);
        int unpacked = 0;
        try (Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared()) {
            List<TestBuffer> buffers = TestBuffer.everyKind(BYTES, confined, shared);
            List<TestBuffer> chunks = TestBuffer.everyKind(BYTES + 8, confined, shared);
            for (int i = 0; i < 3000; i++) {
                TypeModel model = types.next();
                int count = random.nextInt(1, 4);
                long[] offsets = model.offsets(count);
                if (model.map().low(count) < 0 || model.map().high(count) > BYTES || offsets.length > BYTES) {
                    continue;
                }
                TestBuffer buffer = buffers.get(random.nextInt(buffers.size()));
                TestBuffer chunk = chunks.get(random.nextInt(chunks.size()));
                byte[] data = buffer.scramble(random);
                byte[] stream = chunk.scramble(random);
                for (long at = 0; at < offsets.length; ) {
                    at += model.type().pack(buffer.buffer(), count, at, chunk.buffer(), 3 + at, random.nextInt(200));
                }
                for (int b = 0; b < offsets.length; b++) {
                    stream[3 + b] = data[(int) offsets[b]];
                }
                assertArrayEquals(stream, chunk.contents(), model::recipe);
                if (!model.overlaps(count)) {
                    data = buffer.scramble(random);
                    for (long at = 0; at < offsets.length; ) {
                        at += model.type()
                                .unpack(buffer.buffer(), count, at, chunk.buffer(), 3 + at, random.nextInt(200));
                    }
                    for (int b = 0; b < offsets.length; b++) {
                        data[(int) offsets[b]] = stream[3 + b];
                    }
                    assertArrayEquals(data, buffer.contents(), model::recipe);
                    unpacked++;
                }
            }
        }
        assertTrue(unpacked > 500, "only " + unpacked + " cases");
    }

    @Test
    void shortFormsUseTheWholeChunk() {
        Datatype columns = Datatype.resized(Datatype.vector(2, 1, 3, Datatype.INT), 0, 4);
        int[] matrix = {1, 2, 3, 4, 5, 6};
        int[] chunk = new int[4];
        assertEquals(16, columns.pack(matrix, 3, 0, chunk));
        assertArrayEquals(new int[] {1, 4, 2, 5}, chunk);
        assertEquals(8, columns.unpack(matrix, 3, 16, chunk));
        assertArrayEquals(new int[] {1, 2, 1, 4, 5, 4}, matrix);
        assertEquals(0, columns.pack(matrix, 3, 24, chunk));
    }

    @Test
    void mistakesWriteNothing() {
        int[] data = {1, 2};
        int[] chunk = {7, 8};
        Datatype type = Datatype.INT;
        assertRefused(BUFFER, "up to 12", () -> type.pack(data, 3, 0, chunk));
        assertRefused(BUFFER, "up to 12", () -> type.pack(data, 2, 0, chunk, 4, 8));
        assertRefused(BUFFER, "has 8", () -> type.pack(data, 2, 0, chunk, Long.MAX_VALUE, 8));
        assertRefused(BUFFER, "bytes -4", () -> Datatype.vector(2, 1, -1, type).pack(data, 1, 0, chunk));
        assertRefused(
                BUFFER, "read-only", () -> type.unpack(IntBuffer.wrap(data).asReadOnlyBuffer(), 2, 0, chunk));
        assertRefused(ARG, "position 9", () -> type.pack(data, 2, 9, chunk));
        assertRefused(COUNT, "maxBytes -1", () -> type.pack(data, 2, 0, chunk, 0, -1));
        assertRefused(TYPE, "twice", () -> Datatype.vector(2, 1, 0, type).unpack(data, 1, 0, chunk));
        assertArrayEquals(new int[] {1, 2}, data);
        assertArrayEquals(new int[] {7, 8}, chunk);
    }
}
