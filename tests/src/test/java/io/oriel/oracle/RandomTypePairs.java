package io.oriel.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.Distribution;
import io.oriel.datatype.Order;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.oracle.Mpich.Bounds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Builds a random type in both libraries, and compares them after each constructor.
 *
 * <p>Where MPICH departs from the standard in a type's bounds, it is asked an equivalent question that it answers as the
 * standard does. Its type is then resized to that answer, so that the types around it are compared in full.
 */
final class RandomTypePairs {
    /** A type that spans or holds more bytes than this is not used to build further types. */
    private static final long LARGE = 2000;

    private final Mpich mpich;
    private final SplittableRandom random;
    private final TypeComparison comparison;

    RandomTypePairs(Mpich mpich, SplittableRandom random) {
        this.mpich = mpich;
        this.random = random;
        comparison = new TypeComparison(mpich, random);
    }

    void compareOne() {
        next(random.nextInt(1, 5));
        mpich.freeTypes();
    }

    private TypePair next(int depth) {
        if (depth == 0) {
            return compared(predefined(PredefinedType.values()[random.nextInt(PredefinedType.values().length)]));
        }
        TypePair old = next(depth - 1);
        Datatype type = old.type();
        if (type.size() > LARGE || Math.abs(type.extent()) > LARGE || type.trueExtent() > LARGE) {
            return old;
        }
        return compared(
                switch (random.nextInt(15)) {
                    case 0 -> contiguous(old);
                    case 1, 2, 3 -> vector(old, random.nextBoolean());
                    case 4, 5 -> indexed(old, random.nextBoolean());
                    case 6 -> indexedBlock(old, random.nextBoolean());
                    case 7, 8, 9 -> struct(old, depth);
                    case 10 -> subarray(old);
                    case 11 -> darray(old);
                    case 12, 13 -> resized(old);
                    default -> dup(old);
                });
    }

    private TypePair compared(TypePair pair) {
        comparison.compare(pair);
        return pair;
    }

    private long count(long most) {
        return random.nextInt(20) == 0 ? 0 : random.nextLong(1, most + 1);
    }

    /** Returns a number of bytes. It favours multiples of 4, so that blocks are often adjacent or interleaved. */
    private long bytes() {
        return random.nextLong(-32, 64) & (random.nextBoolean() ? -4 : -1);
    }

    private long[] places(long blocks, boolean inBytes) {
        return LongStream.generate(() -> inBytes ? bytes() : random.nextLong(-6, 16))
                .limit(blocks)
                .toArray();
    }

    private static TypePair predefined(PredefinedType elementType) {
        return new TypePair(TypeMap.of(elementType), Mpich.handle(elementType), elementType.name(), false, false);
    }

    private TypePair contiguous(TypePair old) {
        long count = count(4);
        return around(old, Datatype.contiguous(count, old.type()), "contiguous_c", count);
    }

    private TypePair vector(TypePair old, boolean inBytes) {
        long count = count(6);
        long length = count(3);
        long stride = inBytes ? bytes() : random.nextLong(-5, 9);
        TypePair pair = inBytes
                ? around(
                        old,
                        Datatype.hvector(count, length, stride, old.type()),
                        "create_hvector_c",
                        count,
                        length,
                        stride)
                : around(old, Datatype.vector(count, length, stride, old.type()), "vector_c", count, length, stride);
        return length == 0 ? emptyInMpich(pair) : pair;
    }

    private TypePair indexed(TypePair old, boolean inBytes) {
        long blocks = count(5);
        long[] lengths = LongStream.generate(() -> count(3)).limit(blocks).toArray();
        long[] places = places(blocks, inBytes);
        return inBytes
                ? around(
                        old,
                        Datatype.hindexed(lengths, places, old.type()),
                        "create_hindexed_c",
                        blocks,
                        lengths,
                        places)
                : around(old, Datatype.indexed(lengths, places, old.type()), "indexed_c", blocks, lengths, places);
    }

    private TypePair indexedBlock(TypePair old, boolean inBytes) {
        long blocks = count(5);
        long length = count(3);
        long[] places = places(blocks, inBytes);
        Datatype type = inBytes
                ? Datatype.hindexedBlock(length, places, old.type())
                : Datatype.indexedBlock(length, places, old.type());
        TypePair pair = around(
                old, type, inBytes ? "create_hindexed_block_c" : "create_indexed_block_c", blocks, length, places);
        return length == 0 ? emptyInMpich(pair) : pair;
    }

    /**
     * An empty type map has no bounds. MPICH derives bounds from equal blocks of length 0 and from empty members, so it
     * gets its own empty type instead.
     */
    private TypePair emptyInMpich(TypePair pair) {
        assertEquals(0, mpich.size(pair.handle()), () -> "size of " + pair);
        int empty = mpich.type("contiguous_c", 0L, Mpich.handle(PredefinedType.BYTE));
        return new TypePair(pair.type(), empty, pair.recipe(), false, true);
    }

    private record Member(long length, long place, TypePair pair) {}

    private TypePair struct(TypePair old, int depth) {
        List<Member> members = new ArrayList<>();
        long end = 0;
        for (long left = count(4); left > 0; left--) {
            TypePair pair = random.nextInt(3) == 0 ? old : next(random.nextInt(depth));
            Member member = new Member(random.nextBoolean() ? 1 : count(3), random.nextBoolean() ? end : bytes(), pair);
            members.add(member);
            end = member.place + member.length * pair.type().extent();
        }
        long[] lengths = members.stream().mapToLong(Member::length).toArray();
        long[] places = members.stream().mapToLong(Member::place).toArray();
        Datatype[] types = members.stream().map(m -> m.pair.type()).toArray(Datatype[]::new);
        List<Member> present = members.stream().filter(m -> m.length > 0).toList();
        List<Member> sticky = present.stream().filter(m -> m.pair.sticky()).toList();
        TypePair pair = new TypePair(
                Datatype.struct(lengths, places, types),
                struct(members),
                recipe(
                        "struct",
                        lengths,
                        places,
                        members.stream().map(Member::pair).toList()),
                !sticky.isEmpty(),
                present.stream().anyMatch(m -> isHollow(m.pair)));
        if (!sticky.isEmpty()) {
            return resizedInMpich(pair, stickyBounds(sticky));
        }
        return pair.type().size() == 0 ? emptyInMpich(pair) : resizedInMpich(pair, paddedBounds(pair, present));
    }

    private int struct(List<Member> members) {
        return mpich.type(
                "create_struct_c",
                (long) members.size(),
                members.stream().mapToLong(Member::length).toArray(),
                members.stream().mapToLong(Member::place).toArray(),
                members.stream().mapToInt(m -> m.pair.handle()).toArray());
    }

    /**
     * By the standard, the resized members alone give a struct its bounds, without padding. MPICH treats them like any
     * other member.
     */
    private Bounds stickyBounds(List<Member> sticky) {
        long lower = Long.MAX_VALUE;
        long upper = Long.MIN_VALUE;
        for (Member member : sticky) {
            Bounds one = mpich.bounds(member.pair.handle());
            long last = member.place + (member.length - 1) * one.extent();
            lower = Math.min(lower, Math.min(member.place, last) + one.lower());
            upper = Math.max(upper, Math.max(member.place, last) + one.upper());
        }
        return new Bounds(lower, upper - lower);
    }

    /**
     * MPICH does not pad a struct whose members all have one type. So the struct gets one more member, which is a byte
     * at its start.
     */
    private Bounds paddedBounds(TypePair pair, List<Member> members) {
        List<Member> mixed = new ArrayList<>(members);
        mixed.add(new Member(1, mpich.bounds(pair.handle()).lower(), predefined(PredefinedType.BYTE)));
        return mpich.bounds(struct(mixed));
    }

    private TypePair subarray(TypePair old) {
        long[] sizes = random.longs(random.nextInt(1, 4), 1, 6).toArray();
        long[] subsizes = LongStream.of(sizes).map(this::count).toArray();
        long[] starts = new long[sizes.length];
        Arrays.setAll(starts, d -> random.nextLong(sizes[d] - subsizes[d] + 1));
        Order order = random.nextBoolean() ? Order.C : Order.FORTRAN;
        Datatype type = Datatype.subarray(sizes, subsizes, starts, order, old.type());
        TypePair pair = around(old, type, "create_subarray_c", sizes.length, sizes, subsizes, starts, code(order));
        return new TypePair(type, pair.handle(), pair.recipe(), true, pair.hollow());
    }

    private TypePair darray(TypePair old) {
        int dimensions = random.nextInt(1, 4);
        long[] sizes = random.longs(dimensions, 1, 8).toArray();
        int[] grid = random.ints(dimensions, 1, 4).toArray();
        int[] kinds = new int[dimensions];
        int[] lengths = new int[dimensions];
        Distribution[] distributions = new Distribution[dimensions];
        for (int d = 0; d < dimensions; d++) {
            boolean cyclic = random.nextBoolean();
            int least = cyclic ? 1 : Math.ceilDiv((int) sizes[d], grid[d]);
            lengths[d] = random.nextBoolean() ? Mpich.DEFAULT_LENGTH : least + random.nextInt(3);
            kinds[d] = cyclic ? Mpich.DISTRIBUTE_CYCLIC : Mpich.DISTRIBUTE_BLOCK;
            if (lengths[d] != Mpich.DEFAULT_LENGTH) {
                distributions[d] = cyclic ? Distribution.cyclic(lengths[d]) : Distribution.block(lengths[d]);
            } else if (grid[d] == 1 && random.nextBoolean()) {
                kinds[d] = Mpich.DISTRIBUTE_NONE;
                distributions[d] = Distribution.NONE;
            } else {
                distributions[d] = cyclic ? Distribution.CYCLIC : Distribution.BLOCK;
            }
        }
        int size = IntStream.of(grid).reduce(1, Math::multiplyExact);
        int rank = random.nextInt(size);
        Order order = random.nextBoolean() ? Order.C : Order.FORTRAN;
        long[] ranks = IntStream.of(grid).asLongStream().toArray();
        Datatype type = Datatype.darray(size, rank, sizes, distributions, ranks, order, old.type());
        TypePair pair =
                around(old, type, "create_darray_c", size, rank, dimensions, sizes, kinds, lengths, grid, code(order));
        // MPICH builds a share that is only a short block from an empty vector and that block.
        boolean shortShare = IntStream.range(0, dimensions)
                .anyMatch(d -> kinds[d] == Mpich.DISTRIBUTE_CYCLIC && sizes[d] < (long) lengths[d] * grid[d]);
        return new TypePair(type, pair.handle(), pair.recipe(), true, pair.hollow() || shortShare);
    }

    private TypePair resized(TypePair old) {
        long lower = random.nextBoolean() ? 0 : bytes();
        long extent = random.nextBoolean() ? random.nextLong(-4, 9) : bytes();
        return new TypePair(
                Datatype.resized(old.type(), lower, extent),
                mpich.type("create_resized", old.handle(), lower, extent),
                recipe("resized", old, lower, extent),
                true,
                old.hollow());
    }

    private TypePair dup(TypePair old) {
        return new TypePair(
                old.type().dup(), mpich.type("dup", old.handle()), recipe("dup", old), old.sticky(), old.hollow());
    }

    /** Builds MPICH's side of a pair, with a constructor whose last argument is the old type. */
    private TypePair around(TypePair old, Datatype type, String constructor, Object... arguments) {
        Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
        all[arguments.length] = old.handle();
        int handle = mpich.type(constructor, all);
        all[arguments.length] = old;
        TypePair pair =
                new TypePair(type, handle, recipe(constructor, all), old.sticky() && type.size() > 0, isHollow(old));
        // If the old type has a negative extent, MPICH would pack at another spacing than the extent that it reports.
        return old.type().extent() < 0 ? resizedInMpich(pair, mpich.bounds(handle)) : pair;
    }

    private TypePair resizedInMpich(TypePair pair, Bounds bounds) {
        // The type is resized in two steps, because MPICH skips a resizing that seems to change nothing.
        int wider = mpich.type("create_resized", pair.handle(), bounds.lower(), bounds.extent() + 1);
        int handle = mpich.type("create_resized", wider, bounds.lower(), bounds.extent());
        return new TypePair(pair.type(), handle, pair.recipe(), pair.sticky(), pair.hollow());
    }

    private static boolean isHollow(TypePair part) {
        return part.hollow() || part.type().size() == 0;
    }

    private static int code(Order order) {
        return order == Order.C ? Mpich.ORDER_C : Mpich.ORDER_FORTRAN;
    }

    private static String recipe(String constructor, Object... arguments) {
        String list = Arrays.deepToString(arguments);
        return constructor.replaceAll("^create_|_c$", "") + "(" + list.substring(1, list.length() - 1) + ")";
    }
}
