package io.oriel.datatype.layout;

import static io.oriel.datatype.DatatypeAssertions.assertRefused;
import static io.oriel.datatype.DatatypeAssertions.drain;
import static io.oriel.error.ErrorClass.TYPE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.RandomTypes;
import io.oriel.datatype.TypeModel;
import io.oriel.error.OrielException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LayoutEncoderTest {
    private final SplittableRandom random = new SplittableRandom(7);
    private final MemorySegment message = Arena.ofAuto().allocate(512);
    private final LayoutCursor layout = new LayoutCursor();
    private final LayoutEncoder wire = new LayoutEncoder();
    private final LayoutDecoder reader = new LayoutDecoder();

    @Test
    void messagesTogetherDescribeTheWholeStream() {
        List<PredefinedType> basics =
                List.of(PredefinedType.BYTE, PredefinedType.INT, PredefinedType.DOUBLE_INT, PredefinedType.SHORT_INT);
        for (int i = 0; i < 3000; i++) {
            PredefinedType elementType = basics.get(i % basics.size());
            TypeModel model = new RandomTypes(random, List.of(elementType), 1 << random.nextInt(4, 30)).next();
            long[] expected = drain(layout.overElements(model.map(), i % 3 == 0 ? 9 : 2, 0), random);
            layout.seek(0);
            for (int done = 0; done < expected.length; ) {
                int room = random.nextInt(200);
                long most = random.nextInt(600);
                boolean withData = random.nextBoolean();
                message.fill((byte) 0x55);
                int bytes = (int) wire.write(layout, most, elementType.trueExtent(), message.address(), room, withData);
                assertTrue(
                        bytes <= most
                                && bytes % elementType.trueExtent() == 0
                                && wire.written() + (withData ? bytes : 0) <= room,
                        model::recipe);
                assertTrue(bytes > 0 || room < 32 || most < elementType.trueExtent(), model::recipe);
                assertEquals(0x55, message.get(JAVA_BYTE, wire.written()));

                long[] part = Arrays.copyOfRange(expected, done, done + bytes);
                reader.over(message.address(), wire.written(), 77, elementType.trueExtent());
                assertEquals(bytes, reader.bytes());
                assertEquals(LongStream.of(part).min().orElse(0), reader.low());
                assertEquals(LongStream.of(part).max().orElse(-1) + 1, reader.high());
                long[] moved = LongStream.of(part).map(o -> o + 77).toArray();
                assertArrayEquals(moved, drain(reader, random), model::recipe);
                assertArrayEquals(moved, drain(reader.rewind(), random), model::recipe);
                done += bytes;
            }
            assertEquals(0, wire.write(layout, 100, 1, message.address(), 100, false));
        }
    }

    @Test
    void aHugeVectorTakesAFewBytes() {
        TypeMap type = TypeMap.of(Datatype.vector(1_000_000_000, 1, 4, Datatype.DOUBLE));
        assertEquals(type.size(), wire.write(layout.over(type, 1, 0), type.size(), 8, message.address(), 20, false));
        assertEquals(8, wire.written());
        assertEquals(type.trueExtent(), reader.over(message.address(), 8, 0, 8).high());
    }

    private LayoutDecoder read(long start, int granule, int... bytes) {
        for (int i = 0; i < bytes.length; i++) {
            message.set(JAVA_BYTE, i, (byte) bytes[i]);
        }
        return reader.over(message.address(), bytes.length, start, granule);
    }

    @Test
    void eachKindOfDamageIsNamed() {
        assertRefused(TYPE, "ends inside", () -> read(0, 1, 0));
        assertRefused(TYPE, "ends inside", () -> read(0, 1, 0, 0x82));
        assertRefused(TYPE, "of 0 bytes", () -> read(0, 1, 0, 0));
        assertRefused(TYPE, "0 blocks", () -> read(0, 1, 0, 5, 0, 2));
        assertRefused(TYPE, "ends inside", () -> read(0, 1, 0, 6, 2, 0, 0, 0, 0, 1, 0, 0));
        assertRefused(TYPE, "unknown form", () -> read(0, 1, 0, 7, 1));
        assertRefused(TYPE, "elements of 8", () -> read(0, 8, 0, 48));
        assertRefused(TYPE, "more than 64 bits", () -> read(0, 1, 255, 255, 255, 255, 255, 255, 255, 255, 255, 2, 2));
        assertRefused(TYPE, "overflows", () -> read(Long.MAX_VALUE, 1, 0, 4));
        assertRefused(TYPE, "negative length", () -> reader.over(message.address(), -1, 0, 1));
        assertRefused(
                TYPE,
                "elements of 8",
                () -> wire.write(layout.overContiguous(0, 12), 12, 8, message.address(), 99, false));
    }

    @Test
    void randomBytesAreRefusedOrStayInsideTheirBounds() {
        int accepted = 0;
        for (int i = 0; i < 60_000; i++) {
            int length = 0;
            for (int numbers = random.nextInt(9); numbers > 0; numbers--) {
                for (int more = random.nextBoolean() ? 0 : random.nextInt(11); more > 0; more--) {
                    message.set(JAVA_BYTE, length++, (byte) (random.nextInt() | 0x80));
                }
                message.set(JAVA_BYTE, length++, (byte) random.nextInt(random.nextBoolean() ? 2 : 140));
            }
            // The bytes after the encoded layout must make no difference.
            message.asSlice(length).fill((byte) 2);
            String outcome = outcome(length);
            message.asSlice(length).fill((byte) -1);
            assertEquals(outcome, outcome(length));
            accepted += length > 0 && outcome.startsWith("bytes") ? 1 : 0;
        }
        assertTrue(accepted > 1000, "only " + accepted + " descriptions were valid");
    }

    private String outcome(int length) {
        try {
            reader.over(message.address(), length, 0, 1);
        } catch (OrielException e) {
            assertEquals(TYPE, e.errorClass());
            return e.getMessage();
        }
        BigInteger bytes = BigInteger.ZERO;
        for (; reader.length() > 0; reader.advance(reader.length() * reader.blocks())) {
            BigInteger first = big(reader.offset());
            BigInteger last = first.add(big(reader.blocks() - 1).multiply(big(reader.stride())));
            assertTrue(first.min(last).compareTo(big(reader.low())) >= 0);
            assertTrue(first.max(last).add(big(reader.length())).compareTo(big(reader.high())) <= 0);
            bytes = bytes.add(big(reader.blocks()).multiply(big(reader.length())));
        }
        assertEquals(bytes, big(reader.bytes()));
        return "bytes " + bytes + " from " + reader.low() + " to " + reader.high();
    }

    private static BigInteger big(long value) {
        return BigInteger.valueOf(value);
    }
}
