package io.oriel.tests.window;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.Order;
import io.oriel.ops.Op;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** A count and a datatype, with the position of each predefined element computed independently of Oriel. */
final class TypeShape {
    /** No shape of n elements reaches beyond this many times n elements. */
    static final int SPREAD = 4;

    final Datatype type;
    final long count;
    final int elements;

    private final ElementModel element;
    private final String name;
    private final long[] places;

    private TypeShape(
            String name, ElementModel element, Datatype type, long count, int elements, LongUnaryOperator place) {
        this.name = name;
        this.element = element;
        this.type = type;
        this.count = count;
        this.elements = elements;
        places = new long[elements];
        Arrays.setAll(places, i -> place.applyAsLong(i) * element.extent);
    }

    static TypeShape contiguous(ElementModel element, int n) {
        return new TypeShape("contiguous", element, element.type, n, n, i -> i);
    }

    static TypeShape random(SplittableRandom random, ElementModel element, int n) {
        Datatype base = element.type;
        int length = divisor(random, n);
        int blocks = n / length;
        long stride = length + random.nextLong(1, length + 1L);
        return switch (random.nextInt(8)) {
            case 0, 1 -> contiguous(element, n);
            case 2 ->
                new TypeShape(
                        "vector of " + blocks,
                        element,
                        Datatype.vector(blocks, length, stride, base),
                        1,
                        n,
                        i -> i / length * stride + i % length);
            case 3 -> {
                long last = (blocks - 1) * stride;
                Datatype backwards = Datatype.vector(blocks, length, -stride, base);
                yield new TypeShape(
                        "backward vector of " + blocks,
                        element,
                        Datatype.hindexedBlock(1, new long[] {last * element.extent}, backwards),
                        1,
                        n,
                        i -> last - i / length * stride + i % length);
            }
            case 4 ->
                new TypeShape(
                        blocks + " resized blocks",
                        element,
                        Datatype.resized(Datatype.contiguous(length, base), 0, stride * element.extent),
                        blocks,
                        n,
                        i -> i / length * stride + i % length);
            case 5 ->
                new TypeShape(
                        "subarray of " + blocks + " rows",
                        element,
                        Datatype.subarray(
                                new long[] {blocks + 1L, stride},
                                new long[] {blocks, length},
                                new long[] {1, 1},
                                Order.C,
                                base),
                        1,
                        n,
                        i -> (i / length + 1) * stride + i % length + 1);
            case 6 ->
                new TypeShape(
                        "transpose of " + blocks + " columns",
                        element,
                        Datatype.resized(Datatype.vector(length, 1, blocks, base), 0, element.extent),
                        blocks,
                        n,
                        i -> i % length * blocks + i / length);
            default -> shuffled(random, element, n);
        };
    }

    /** Returns a shape of blocks with random lengths and gaps, in a random order. */
    private static TypeShape shuffled(SplittableRandom random, ElementModel element, int n) {
        int longest = Math.max(1 + n / 2000, random.nextBoolean() ? 3 : n);
        List<long[]> blocks = new ArrayList<>();
        for (long left = n, end = 0; left > 0; ) {
            long length = random.nextLong(1, Math.min(left, longest) + 1);
            long start = end + random.nextInt(3);
            blocks.add(new long[] {length, start});
            end = start + length;
            left -= length;
        }
        Collections.shuffle(blocks, random);
        long[] lengths = blocks.stream().mapToLong(block -> block[0]).toArray();
        long[] starts = blocks.stream().mapToLong(block -> block[1]).toArray();
        long[] places = blocks.stream()
                .flatMapToLong(block -> LongStream.range(block[1], block[1] + block[0]))
                .toArray();
        return new TypeShape(
                "indexed of " + blocks.size(),
                element,
                Datatype.indexed(lengths, starts, element.type),
                1,
                n,
                i -> places[(int) i]);
    }

    private static int divisor(SplittableRandom random, int n) {
        int divisor = random.nextInt(1, (int) Math.sqrt(n) + 1);
        while (n % divisor != 0) {
            divisor--;
        }
        return random.nextBoolean() ? divisor : n / divisor;
    }

    /** Returns how many elements a buffer needs, holes included. */
    long reach() {
        return Arrays.stream(places).max().orElseThrow() / element.extent + 1;
    }

    /** Combines all elements of this shape into the first ones of another. */
    void apply(Op op, MemorySegment from, TypeShape destination, MemorySegment to) {
        boolean copies = op == Op.REPLACE && !element.isPair();
        for (int i = 0, run = 1; i < elements && op != Op.NO_OP; i += run) {
            if (copies) {
                run = 1;
                while (i + run < elements && abuts(i + run) && destination.abuts(i + run)) {
                    run++;
                }
                MemorySegment.copy(from, places[i], to, destination.places[i], (long) run * element.extent);
            } else {
                element.apply(op, from, places[i], to, destination.places[i]);
            }
        }
    }

    private boolean abuts(int i) {
        return places[i] == places[i - 1] + element.extent;
    }

    @Override
    public String toString() {
        return elements + " " + element + " as " + name;
    }
}
