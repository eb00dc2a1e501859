package io.oriel.datatype;

import io.oriel.datatype.TypeModel.Placed;
import io.oriel.datatype.layout.PredefinedType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Builds random types with every constructor, each beside its naive model. */
public final class RandomTypes {
    private static final int MAX_ELEMENTS = 600;

    private final SplittableRandom random;
    private final List<PredefinedType> basics;
    private final int reach;

    /** Byte displacements, strides and extents lie within {@code reach} of 0. */
    public RandomTypes(SplittableRandom random, List<PredefinedType> basics, int reach) {
        this.random = random;
        this.basics = basics;
        this.reach = reach;
    }

    public RandomTypes(SplittableRandom random) {
        this(random, List.of(PredefinedType.values()), 64);
    }

    public TypeModel next() {
        return next(random.nextInt(5));
    }

    private TypeModel next(int depth) {
        if (depth == 0) {
            return TypeModel.of(basics.get(random.nextInt(basics.size())));
        }
        TypeModel child = next(depth - 1);
        TypeModel model = switch (random.nextInt(12)) {
            case 0 -> contiguous(child);
            case 1, 2, 3 -> vector(child, random.nextBoolean());
            case 4, 5 -> indexed(child, random.nextBoolean(), random.nextBoolean());
            case 6, 7 -> struct(child, depth);
            case 8 -> subarray(child);
            case 9 -> darray(child);
            default -> resized(child);
        };
        if (random.nextInt(20) == 0) {
            model = new TypeModel(
                    model.type().dup(),
                    call("dup", model),
                    model.elements(),
                    model.lower(),
                    model.upper(),
                    model.alignment(),
                    model.sticky());
        }
        return model.elements().size() > MAX_ELEMENTS ? child : model;
    }

    private long count(int most) {
        return random.nextInt(25) == 0 ? 0 : random.nextInt(1, most + 1);
    }

    /** Returns a number of bytes. It favours multiples of 4, so that blocks are often adjacent or interleaved. */
    private long bytes() {
        return random.nextLong(-reach / 2, reach) & (random.nextBoolean() ? -4 : -1);
    }

    private static void place(List<Placed> copies, long offset, long count, TypeModel model) {
        for (long i = 0; i < count; i++) {
            copies.add(new Placed(offset + i * model.extent(), model));
        }
    }

    private static String call(String name, Object... arguments) {
        return Arrays.stream(arguments)
                .map(a -> a instanceof long[] array ? Arrays.toString(array) : a.toString())
                .collect(Collectors.joining(", ", name + "(", ")"));
    }

    private TypeModel contiguous(TypeModel child) {
        long count = count(4);
        List<Placed> copies = new ArrayList<>();
        place(copies, 0, count, child);
        return TypeModel.of(Datatype.contiguous(count, child.type()), call("contiguous", count, child), copies, false);
    }

    private TypeModel vector(TypeModel child, boolean inBytes) {
        long count = count(9);
        long length = random.nextBoolean() ? 1 : count(3);
        long stride = inBytes ? bytes() : random.nextLong(-5, 9);
        List<Placed> copies = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            place(copies, i * stride * (inBytes ? 1 : child.extent()), length, child);
        }
        Datatype type = inBytes
                ? Datatype.hvector(count, length, stride, child.type())
                : Datatype.vector(count, length, stride, child.type());
        return TypeModel.of(type, call(inBytes ? "hvector" : "vector", count, length, stride, child), copies, false);
    }

    private TypeModel indexed(TypeModel child, boolean inBytes, boolean oneLength) {
        long blocks = count(random.nextInt(4) == 0 ? 48 : 4);
        long length = count(2);
        long[] lengths = LongStream.generate(() -> oneLength ? length : count(3))
                .limit(blocks)
                .toArray();
        long[] places = LongStream.generate(() -> inBytes ? bytes() : random.nextLong(-4, 6 * blocks))
                .limit(blocks)
                .toArray();
        List<Placed> copies = new ArrayList<>();
        for (int i = 0; i < blocks; i++) {
            place(copies, places[i] * (inBytes ? 1 : child.extent()), lengths[i], child);
        }
        Datatype old = child.type();
        Datatype type = oneLength
                ? (inBytes ? Datatype.hindexedBlock(length, places, old) : Datatype.indexedBlock(length, places, old))
                : (inBytes ? Datatype.hindexed(lengths, places, old) : Datatype.indexed(lengths, places, old));
        String name = (inBytes ? "hindexed" : "indexed") + (oneLength ? "Block" : "");
        return TypeModel.of(type, call(name, oneLength ? length : lengths, places, child), copies, false);
    }

    private TypeModel struct(TypeModel child, int depth) {
        int blocks = (int) count(4);
        long[] lengths = new long[blocks];
        long[] places = new long[blocks];
        List<TypeModel> members = new ArrayList<>();
        List<Placed> copies = new ArrayList<>();
        for (int i = 0; i < blocks; i++) {
            members.add(random.nextBoolean() ? child : next(random.nextInt(depth)));
            lengths[i] = random.nextBoolean() ? 1 : count(3);
            places[i] = i > 0 && random.nextBoolean()
                    ? places[i - 1] + lengths[i - 1] * members.get(i - 1).extent()
                    : bytes();
            place(copies, places[i], lengths[i], members.get(i));
        }
        Datatype[] types = members.stream().map(TypeModel::type).toArray(Datatype[]::new);
        return TypeModel.of(
                Datatype.struct(lengths, places, types), call("struct", lengths, places, members), copies, true);
    }

    private TypeModel resized(TypeModel child) {
        long lower = random.nextBoolean() ? 0 : bytes();
        long extent = random.nextBoolean() ? random.nextLong(-4, 9) : bytes();
        return child.resizedAs(
                Datatype.resized(child.type(), lower, extent), call("resized", child, lower, extent), lower, extent);
    }

    private TypeModel subarray(TypeModel child) {
        long[] sizes = random.longs(random.nextInt(1, 4), 1, 6).toArray();
        long[] subsizes = LongStream.of(sizes).map(size -> count((int) size)).toArray();
        long[] starts = new long[sizes.length];
        Arrays.setAll(starts, d -> random.nextLong(sizes[d] - subsizes[d] + 1));
        Order order = random.nextBoolean() ? Order.C : Order.FORTRAN;
        Datatype type = Datatype.subarray(sizes, subsizes, starts, order, child.type());
        return select(type, call("subarray", sizes, subsizes, starts, order, child), child, sizes, order, index -> {
            boolean inside = true;
            for (int d = 0; d < sizes.length; d++) {
                inside &= index[d] >= starts[d] && index[d] < starts[d] + subsizes[d];
            }
            return inside;
        });
    }

    private TypeModel darray(TypeModel child) {
        int dimensions = random.nextInt(1, 4);
        long[] sizes = random.longs(dimensions, 1, 10).toArray();
        long[] grid = random.longs(dimensions, 1, 4).toArray();
        long[] lengths = new long[dimensions];
        Distribution[] distributions = new Distribution[dimensions];
        for (int d = 0; d < dimensions; d++) {
            long covering = Math.ceilDiv(sizes[d], grid[d]);
            int kind = random.nextInt(4);
            lengths[d] = new long[] {covering, covering + 1, 1, random.nextLong(1, 5)}[kind];
            distributions[d] = switch (kind) {
                case 0 -> grid[d] == 1 ? Distribution.NONE : Distribution.BLOCK;
                case 1 -> Distribution.block(lengths[d]);
                case 2 -> Distribution.CYCLIC;
                default -> Distribution.cyclic(lengths[d]);
            };
        }
        int size = (int) LongStream.of(grid).reduce(1, Math::multiplyExact);
        int rank = random.nextInt(size);
        Order order = random.nextBoolean() ? Order.C : Order.FORTRAN;
        Datatype type = Datatype.darray(size, rank, sizes, distributions, grid, order, child.type());
        String recipe = call("darray", size, rank, sizes, List.of(distributions), grid, order, child);
        return select(type, recipe, child, sizes, order, index -> {
            long owner = 0;
            for (int d = 0; d < dimensions; d++) {
                owner = owner * grid[d] + index[d] / lengths[d] % grid[d];
            }
            return owner == rank;
        });
    }

    /** Visits every element of an array in memory order, and keeps those chosen. */
    private static TypeModel select(
            Datatype type, String recipe, TypeModel child, long[] sizes, Order order, Predicate<long[]> chosen) {
        long total = LongStream.of(sizes).reduce(1, Math::multiplyExact);
        List<Placed> copies = new ArrayList<>();
        for (long flat = 0; flat < total; flat++) {
            long[] index = new long[sizes.length];
            long rest = flat;
            for (int step = 0; step < sizes.length; step++) {
                int d = order == Order.FORTRAN ? step : sizes.length - 1 - step;
                index[d] = rest % sizes[d];
                rest /= sizes[d];
            }
            if (chosen.test(index)) {
                copies.add(new Placed(flat * child.extent(), child));
            }
        }
        return TypeModel.of(type, recipe, copies, false).resizedAs(type, recipe, 0, total * child.extent());
    }
}
