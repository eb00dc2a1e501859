package io.oriel.oracle;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.oracle.Mpich.Bounds;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** Compares a type's size, bounds, true bounds, packed bytes and unpacked bytes with MPICH's. */
final class TypeComparison {
    /** The number of bytes on each side of the data, in which a stray store would be noticed. */
    private static final long MARGIN = 64;

    private final Mpich mpich;
    private final SplittableRandom random;

    /** The bytes that MPICH's unpack stores to. */
    private record Footprint(Bounds bounds, long bytes) {}

    TypeComparison(Mpich mpich, SplittableRandom random) {
        this.mpich = mpich;
        this.random = random;
    }

    void compare(TypePair pair) {
        Datatype type = pair.type();
        assertEquals(mpich.size(pair.handle()), type.size(), () -> "size of " + pair);
        assertEquals(
                mpich.bounds(pair.handle()), new Bounds(type.lowerBound(), type.extent()), () -> "bounds of " + pair);
        if (type.size() > 0) {
            Bounds trueBounds = pair.hollow() ? footprint(pair, 1).bounds : mpich.trueBounds(pair.handle());
            assertEquals(
                    trueBounds, new Bounds(type.trueLowerBound(), type.trueExtent()), () -> "true bounds of " + pair);
            compareBytes(pair, random.nextInt(1, 4));
        }
    }

    private void compareBytes(TypePair pair, long count) {
        Bounds reach = reach(pair, count);
        // Oriel's buffers have no bytes below offset 0. So Oriel's type is shifted by the amount that is added to
        // MPICH's pointer.
        Datatype moved = Datatype.resized(
                Datatype.hindexedBlock(1, new long[] {-reach.lower()}, pair.type()),
                0,
                pair.type().extent());
        long streamBytes = count * pair.type().size();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ours = noise(arena, reach.extent());
            MemorySegment theirs = arena.allocate(reach.extent()).copyFrom(ours);
            MemorySegment expected = arena.allocate(streamBytes);
            MemorySegment stream = arena.allocate(streamBytes);
            mpich.pack(origin(theirs, reach), count, pair.handle(), expected);
            assertEquals(streamBytes, moved.pack(ours, count, 0, stream));
            assertEquals(-1, expected.mismatch(stream), () -> "first wrong byte in packing " + count + " of " + pair);

            MemorySegment incoming = noise(arena, streamBytes);
            mpich.unpack(origin(theirs, reach), count, pair.handle(), incoming);
            boolean overlaps = footprint(pair, count).bytes < streamBytes;
            assertEquals(overlaps, refuses(moved, ours, count, incoming), () -> "overlap in " + count + " of " + pair);
            if (!overlaps) {
                assertEquals(-1, theirs.mismatch(ours), () -> "first wrong byte in unpacking " + count + " of " + pair);
            }
        }
    }

    private static boolean refuses(Datatype type, MemorySegment buffer, long count, MemorySegment stream) {
        try {
            type.unpack(buffer, count, 0, stream);
            return false;
        } catch (OrielException e) {
            assertEquals(ErrorClass.TYPE, e.errorClass(), e::getMessage);
            return true;
        }
    }

    private Footprint footprint(TypePair pair, long count) {
        Bounds reach = reach(pair, count);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(reach.extent());
            MemorySegment ones = arena.allocate(count * pair.type().size()).fill((byte) 1);
            mpich.unpack(origin(buffer, reach), count, pair.handle(), ones);
            byte[] marks = buffer.toArray(JAVA_BYTE);
            int first = -1;
            int last = -1;
            long bytes = 0;
            for (int i = 0; i < marks.length; i++) {
                if (marks[i] != 0) {
                    first = first < 0 ? i : first;
                    last = i;
                    bytes++;
                }
            }
            return new Footprint(new Bounds(reach.lower() + first, last + 1L - first), bytes);
        }
    }

    /** Returns a range that covers the elements by both libraries' true bounds, and the margins. */
    private Bounds reach(TypePair pair, long count) {
        Datatype type = pair.type();
        Bounds theirs = mpich.trueBounds(pair.handle());
        long last = (count - 1) * type.extent();
        long lower = Math.min(theirs.lower(), type.trueLowerBound()) + Math.min(0, last) - MARGIN;
        long upper = Math.max(theirs.upper(), type.trueLowerBound() + type.trueExtent()) + Math.max(0, last) + MARGIN;
        return new Bounds(lower, upper - lower);
    }

    private static MemorySegment origin(MemorySegment buffer, Bounds reach) {
        return MemorySegment.ofAddress(buffer.address() - reach.lower());
    }

    private MemorySegment noise(Arena arena, long length) {
        byte[] bytes = new byte[Math.toIntExact(length)];
        random.nextBytes(bytes);
        return arena.allocateFrom(JAVA_BYTE, bytes);
    }
}
