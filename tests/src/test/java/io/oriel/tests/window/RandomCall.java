package io.oriel.tests.window;

import static io.oriel.tests.window.RandomProgram.pick;
import static io.oriel.tests.window.WindowAssertions.assertSameBytes;
import static io.oriel.tests.window.WindowAssertions.randomBytes;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.oriel.Request;
import io.oriel.Window;
import io.oriel.ops.Op;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;

/** One operation of a {@link RandomProgram}: what it does to the model, and how its origin makes it. */
final class RandomCall {
    enum Verb {
        PUT,
        GET,
        ACCUMULATE,
        SCALED_ACCUMULATE,
        GET_ACCUMULATE,
        FETCH_AND_OP,
        COMPARE_AND_SWAP
    }

    private enum Form {
        FULL,
        REQUEST,
        SCALAR
    }

    /** The elements that have scalar forms. */
    static final List<ElementModel> SCALARS = List.of(ElementModel.INT, ElementModel.LONG, ElementModel.DOUBLE);

    /** The most elements by which a destination is longer than its source. */
    static final int SURPLUS = 3;

    final int target;

    private final Verb verb;
    private final Op op;
    private final ElementModel element;
    private final long offset;
    private final Form form;
    private final TypeShape sent;
    private final TypeShape there;
    private final TypeShape fetched;
    private final BufferStorage originStorage;
    private final BufferStorage resultStorage;
    private final MemorySegment operands;

    /** The factor of a scaled accumulate, or what a compare-and-swap expects. */
    private final MemorySegment extra;

    private final MemorySegment results;
    private BufferStorage.Buffer origin;
    private BufferStorage.Buffer result;

    /**
     * Draws a random call on {@code elements} elements, from a given byte of the target on. The model treats a put as
     * REPLACE, and a get as NO_OP.
     */
    RandomCall(SplittableRandom random, Verb verb, Op op, ElementModel element, int elements, int target, long offset) {
        this.verb = verb;
        this.op = op;
        this.element = element;
        this.target = target;
        this.offset = offset;
        boolean single = verb == Verb.FETCH_AND_OP || verb == Verb.COMPARE_AND_SWAP;
        if (SCALARS.contains(element) && (single || elements == 1) && hasScalarForm() && random.nextBoolean()) {
            form = Form.SCALAR;
        } else {
            form = !single && verb != Verb.SCALED_ACCUMULATE && random.nextInt(4) == 0 ? Form.REQUEST : Form.FULL;
        }
        if (single || form == Form.SCALAR) {
            sent = TypeShape.contiguous(element, 1);
            there = sent;
            fetched = sent;
        } else if (random.nextInt(3) == 0) {
            sent = TypeShape.contiguous(element, elements);
            there = sent;
            fetched = sent;
        } else {
            sent = TypeShape.random(random, element, elements);
            there = TypeShape.random(random, element, elements + surplus(random));
            fetched = TypeShape.random(random, element, there.elements + surplus(random));
        }
        originStorage = pick(random, List.of(BufferStorage.values()));
        resultStorage = pick(random, List.of(BufferStorage.values()));
        operands = element.random(random, op == Op.NO_OP ? 1 : sent.reach());
        extra = element.random(random, 1);
        results = randomBytes(random.nextLong(), fetches() ? fetched.reach() * element.extent : 0);
    }

    private static int surplus(SplittableRandom random) {
        return random.nextInt(5) == 0 ? random.nextInt(1, SURPLUS + 1) : 0;
    }

    private boolean hasScalarForm() {
        return verb != Verb.SCALED_ACCUMULATE && verb != Verb.GET_ACCUMULATE;
    }

    private boolean fetches() {
        return verb != Verb.PUT && verb != Verb.ACCUMULATE && verb != Verb.SCALED_ACCUMULATE;
    }

    /** Gives the call its buffers. Only its origin does that, and before {@link #model}. */
    void prepare(BufferStorage.Arenas arenas) {
        origin = originStorage.copyOf(operands, arenas);
        result = resultStorage.copyOf(results, arenas);
    }

    /** Applies the call to the model of its target's memory, and works out what it fetches. */
    void model(SplittableRandom random, MemorySegment memory) {
        MemorySegment model = memory.asSlice(offset);
        if (fetches()) {
            there.apply(Op.REPLACE, model, fetched, results);
        }
        if (verb == Verb.COMPARE_AND_SWAP) {
            if (random.nextBoolean()) {
                extra.copyFrom(results);
            }
            sent.apply(extra.mismatch(results) < 0 ? Op.REPLACE : Op.NO_OP, operands, there, model);
        } else if (verb == Verb.SCALED_ACCUMULATE) {
            MemorySegment products =
                    MemorySegment.ofArray(new byte[(int) operands.byteSize()]).copyFrom(operands);
            for (long at = 0; at < products.byteSize(); at += element.extent) {
                element.apply(Op.PROD, extra, 0, products, at);
            }
            sent.apply(Op.SUM, products, there, model);
        } else {
            sent.apply(op, operands, there, model);
        }
    }

    /** Makes the call, and adds its request, if it has one, to a list. */
    void make(WindowFixture fixture, List<Request> requests) {
        long at = fixture.at(target, offset);
        switch (form) {
            case FULL -> full(fixture.window, at, origin.object(), result.object());
            case REQUEST -> requests.add(request(fixture.window, at, origin.object(), result.object()));
            case SCALAR -> {
                switch (element) {
                    case INT -> scalarInt(fixture.window, at, result.bytes());
                    case LONG -> scalarLong(fixture.window, at, result.bytes());
                    default -> scalarDouble(fixture.window, at, result.bytes());
                }
            }
        }
    }

    private void full(Window w, long at, Object from, Object to) {
        switch (verb) {
            case PUT -> w.put(from, sent.count, sent.type, target, at, there.count, there.type);
            case GET -> w.get(to, fetched.count, fetched.type, target, at, there.count, there.type);
            case ACCUMULATE -> w.accumulate(from, sent.count, sent.type, target, at, there.count, there.type, op);
            case SCALED_ACCUMULATE ->
                w.accumulateScaled(extra, from, sent.count, sent.type, target, at, there.count, there.type);
            case GET_ACCUMULATE ->
                w.getAccumulate(
                        from,
                        sent.count,
                        sent.type,
                        to,
                        fetched.count,
                        fetched.type,
                        target,
                        at,
                        there.count,
                        there.type,
                        op);
            case FETCH_AND_OP -> w.fetchAndOp(from, to, element.type, target, at, op);
            case COMPARE_AND_SWAP -> w.compareAndSwap(from, extra, to, element.type, target, at);
        }
    }

    private Request request(Window w, long at, Object from, Object to) {
        return switch (verb) {
            case PUT -> w.rput(from, sent.count, sent.type, target, at, there.count, there.type);
            case GET -> w.rget(to, fetched.count, fetched.type, target, at, there.count, there.type);
            case ACCUMULATE -> w.raccumulate(from, sent.count, sent.type, target, at, there.count, there.type, op);
            default ->
                w.rgetAccumulate(
                        from,
                        sent.count,
                        sent.type,
                        to,
                        fetched.count,
                        fetched.type,
                        target,
                        at,
                        there.count,
                        there.type,
                        op);
        };
    }

    private void scalarInt(Window w, long at, MemorySegment to) {
        int value = operands.get(JAVA_INT_UNALIGNED, 0);
        int expected = extra.get(JAVA_INT_UNALIGNED, 0);
        switch (verb) {
            case PUT -> w.putInt(value, target, at);
            case GET -> to.set(JAVA_INT_UNALIGNED, 0, w.getInt(target, at));
            case ACCUMULATE -> w.accumulate(value, op, target, at);
            case FETCH_AND_OP -> to.set(JAVA_INT_UNALIGNED, 0, w.fetchAndOp(value, op, target, at));
            default -> to.set(JAVA_INT_UNALIGNED, 0, w.compareAndSwap(expected, value, target, at));
        }
    }

    private void scalarLong(Window w, long at, MemorySegment to) {
        long value = operands.get(JAVA_LONG_UNALIGNED, 0);
        long expected = extra.get(JAVA_LONG_UNALIGNED, 0);
        switch (verb) {
            case PUT -> w.putLong(value, target, at);
            case GET -> to.set(JAVA_LONG_UNALIGNED, 0, w.getLong(target, at));
            case ACCUMULATE -> w.accumulate(value, op, target, at);
            case FETCH_AND_OP -> to.set(JAVA_LONG_UNALIGNED, 0, w.fetchAndOp(value, op, target, at));
            default -> to.set(JAVA_LONG_UNALIGNED, 0, w.compareAndSwap(expected, value, target, at));
        }
    }

    private void scalarDouble(Window w, long at, MemorySegment to) {
        double value = operands.get(JAVA_DOUBLE_UNALIGNED, 0);
        switch (verb) {
            case PUT -> w.putDouble(value, target, at);
            case GET -> to.set(JAVA_DOUBLE_UNALIGNED, 0, w.getDouble(target, at));
            case ACCUMULATE -> w.accumulate(value, op, target, at);
            default -> to.set(JAVA_DOUBLE_UNALIGNED, 0, w.fetchAndOp(value, op, target, at));
        }
    }

    /**
     * Checks both buffers once the call is locally complete. It then overwrites the origin buffer, which Oriel must no
     * longer need.
     */
    void check(Object story) {
        assertSameBytes(results, result.bytes(), List.of("the result of the last call of", story));
        assertSameBytes(operands, origin.bytes(), List.of("the origin of the last call of", story));
        origin.bytes().fill((byte) -1);
    }

    @Override
    public String toString() {
        return "%n%s %s (%s) on rank %d at byte %d: %s in %s, %s there, %s in %s"
                .formatted(
                        form,
                        verb,
                        op,
                        target,
                        offset,
                        sent,
                        originStorage,
                        there,
                        fetches() ? fetched : "nothing",
                        resultStorage);
    }
}
