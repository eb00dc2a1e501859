package io.oriel.datatype.layout;

import static io.oriel.datatype.DatatypeAssertions.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.TestBuffer;
import io.oriel.error.ErrorClass;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CopyTest {
    private static final int BYTES = 512;

    private final SplittableRandom random = new SplittableRandom(6);
    private final Arena confined = Arena.ofConfined();
    private final Arena shared = Arena.ofShared();
    private final List<TestBuffer> sources = TestBuffer.everyKind(BYTES, confined, shared);
    private final List<TestBuffer> targets = TestBuffer.everyKind(BYTES, confined, shared);
    private final LayoutCursor from = new LayoutCursor();
    private final LayoutCursor to = new LayoutCursor();

    @AfterEach
    void close() {
        confined.close();
        shared.close();
    }

    @Test
    void everyBlockSizeBetweenEveryTwoKinds() {
        for (TestBuffer source : sources) {
            byte[] data = source.scramble(random);
            for (TestBuffer target : targets) {
                for (int length = 1; length <= 70; length++) {
                    byte[] expected = target.scramble(random);
                    TypeMap up = TypeMap.of(Datatype.hvector(3, length, 75, Datatype.BYTE));
                    TypeMap down = TypeMap.of(Datatype.hvector(3, length, -81, Datatype.BYTE));
                    Copy.layouts(
                            source.base(),
                            from.over(up, 1, source.address() + 1),
                            target.base(),
                            to.over(down, 1, target.address() + 203),
                            3L * length);
                    Copy.bytes(source.base(), source.address() + 5, target.base(), target.address() + 301, length);
                    for (int block = 0; block < 3; block++) {
                        System.arraycopy(data, 1 + 75 * block, expected, 203 - 81 * block, length);
                    }
                    System.arraycopy(data, 5, expected, 301, length);
                    assertArrayEquals(expected, target.contents(), length + " bytes from " + source + " to " + target);
                }
            }
        }
    }

    @Test
    void wordsAtAnyStrideBetweenEveryTwoKinds() {
        for (TestBuffer source : sources) {
            byte[] data = source.scramble(random);
            for (TestBuffer target : targets) {
                for (int round = 0; round < 40; round++) {
                    int width = 1 << (round % 4);
                    int words = 2 + round / 4;
                    int fromStride = random.nextInt(-2, 3) * width + (random.nextBoolean() ? 0 : 3);
                    int toStride = (random.nextInt(4) == 0 ? -2 : 2) * width + (random.nextBoolean() ? 0 : 1);
                    int start = BYTES / 2 + random.nextInt(2);
                    byte[] expected = target.scramble(random);
                    TypeMap read = TypeMap.of(Datatype.hvector(words, width, fromStride, Datatype.BYTE));
                    TypeMap written = TypeMap.of(Datatype.hvector(words, width, toStride, Datatype.BYTE));
                    Copy.layouts(
                            source.base(),
                            from.over(read, 1, source.address() + start),
                            target.base(),
                            to.over(written, 1, target.address() + start),
                            (long) words * width);
                    for (int i = 0; i < words; i++) {
                        System.arraycopy(data, start + i * fromStride, expected, start + i * toStride, width);
                    }
                    assertArrayEquals(expected, target.contents(), "round " + round + ", " + source + " to " + target);
                }
            }
        }
    }

    @Test
    void indexedBlocksBetweenEveryTwoKinds() {
        for (TestBuffer source : sources) {
            byte[] data = source.scramble(random);
            for (TestBuffer target : targets) {
                for (int round = 0; round < 48; round++) {
                    int length = 1 + round % 8;
                    long[] read =
                            round % 3 == 0 ? null : random.longs(16, -200, 200).toArray();
                    long[] written =
                            round % 3 == 1 ? null : random.longs(16, -200, 200).toArray();
                    int first = random.nextInt(3);
                    int end = first + random.nextInt(14);
                    int start = BYTES / 2;
                    byte[] expected = target.scramble(random);
                    Copy.indexed(
                            source.base(),
                            source.address() + start,
                            read,
                            target.base(),
                            target.address() + start,
                            written,
                            first,
                            end,
                            length);
                    for (int i = first; i < end; i++) {
                        int next = (i - first) * length;
                        System.arraycopy(
                                data,
                                start + (read == null ? next : (int) read[i]),
                                expected,
                                start + (written == null ? next : (int) written[i]),
                                length);
                    }
                    assertArrayEquals(expected, target.contents(), "round " + round + ", " + source + " to " + target);
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100, 5 << 20, (5 << 20) + 3, 6 << 20})
    void aCopyOfMegabytesMovesEveryByteAndNoOther(int target) {
        byte[] expected = new byte[12 << 20];
        random.nextBytes(expected);
        MemorySegment memory = confined.allocateFrom(ValueLayout.JAVA_BYTE, expected);
        int length = (5 << 20) - 7;
        Copy.bytes(null, memory.address() + 10, null, memory.address() + target, length);
        System.arraycopy(expected, 10, expected, target, length);
        assertArrayEquals(expected, memory.toArray(ValueLayout.JAVA_BYTE));
    }

    @Test
    void aRunMayOverlapItsCopy() {
        for (TestBuffer storage : sources) {
            for (int length = 0; length <= 70; length++) {
                for (int target : new int[] {7, 13}) {
                    byte[] expected = storage.scramble(random);
                    Copy.bytes(
                            storage.base(), storage.address() + 10, storage.base(), storage.address() + target, length);
                    System.arraycopy(expected, 10, expected, target, length);
                    assertArrayEquals(expected, storage.contents(), length + " bytes of " + storage);
                }
            }
        }
    }

    @Test
    void loadsExtendTheSignAndStoresKeepToTheirWidth() {
        for (TestBuffer storage : sources) {
            ByteBuffer expected = ByteBuffer.wrap(storage.scramble(random)).order(ByteOrder.nativeOrder());
            expected.put(1, (byte) -2).putShort(11, (short) -3).putInt(21, -5).putLong(31, -9);
            for (int i = 0, width = 1; i < 4; i++, width *= 2) {
                Copy.store(storage.base(), storage.address() + 10L * i + 1, width, -1 - width);
                assertEquals(-1 - width, Copy.load(storage.base(), storage.address() + 10L * i + 1, width));
            }
            assertArrayEquals(expected.array(), storage.contents(), storage::toString);
        }
    }

    @Test
    void booleansEndUpZeroOrOne() {
        boolean[] flags = new boolean[8];
        Copy.bytes(new byte[] {2, 0, -128, 1}, 0, flags, 0, 4);
        Copy.store(flags, 4, 2, 0x0404);
        Copy.bytes(flags, 4, flags, 5, 3);
        assertArrayEquals(new boolean[] {true, false, true, true, true, true, true, false}, flags);
        assertEquals(0x01010101, Copy.load(flags, 2, 4));
        byte[] odd = new byte[4];
        TypeMap everyOther = TypeMap.of(Datatype.vector(4, 1, 2, Datatype.BOOLEAN));
        Copy.layouts(flags, from.over(everyOther, 1, 1), odd, to.overContiguous(0, 4), 4);
        assertArrayEquals(new byte[] {0, 1, 1, 0}, odd);
    }

    @Test
    void anArenaClosedMeanwhileIsABufferError() {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(64);
        List<Object> buffers = List.of(segment, segment.asByteBuffer());
        arena.close();
        byte[] other = new byte[64];
        for (Object closed : buffers) {
            assertRefused(ErrorClass.BUFFER, "closed", () -> Copy.bytes(closed, 0, other, 0, 64));
            assertRefused(ErrorClass.BUFFER, "closed", () -> Copy.load(closed, 0, 8));
            assertRefused(ErrorClass.BUFFER, "closed", () -> Copy.store(closed, 0, 8, 1));
            assertRefused(
                    ErrorClass.BUFFER,
                    "closed",
                    () -> Copy.layouts(other, from.overContiguous(0, 8), closed, to.overContiguous(0, 8), 8));
        }
    }
}
