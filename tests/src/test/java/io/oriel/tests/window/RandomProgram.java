package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertSameBytes;

import io.oriel.Request;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.tests.window.RandomCall.Verb;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * A race-free random program, which is checked against a sequential model. A seed and the number of ranks determine it.
 * Every rank generates the whole program, and models every rank's memory.
 *
 * <p>That memory is a row of slots. In each epoch, every thread of every origin has one slot to itself. All threads
 * accumulate into the last slot, with one operation whose result does not depend on their order.
 */
final class RandomProgram {
    private static final int EPOCHS = 5;

    /**
     * The sizes at which a transfer changes its protocol, because of a bounce buffer, a message's limit or the RMA
     * threshold.
     */
    private static final int[] THRESHOLDS = {
        1 << 10, 8 << 10, 12 << 10, Transport.STANDARD_MESSAGE_BYTES, 16 << 10, Transport.MAX_MESSAGE_BYTES
    };

    static final int SMALL = 1200;
    private static final int MEDIUM = 33 << 10;
    static final int LARGE = 300 << 10;

    /** A call starts within this many elements of its slot, so that successive ones overlap unevenly. */
    private static final int LEEWAY = 4;

    private final SplittableRandom random;
    private final int size;
    private final ElementModel element;
    private final List<Op> ops;
    private final int threads;
    private final boolean virtual;

    /** The most bytes that a call moves. */
    private final int largest;

    /** The bytes before the first slot, which misalign every element. */
    private final int skew;

    private final int slots;
    private final long slotBytes;
    private final MemorySegment[] models;

    private RandomProgram(SplittableRandom random, int size, int mostBytes) {
        this.random = random;
        this.size = size;
        List<ElementModel> padded = List.of(ElementModel.SHORT_INT, ElementModel.LONG_INT, ElementModel.DOUBLE_INT);
        List<ElementModel> all = List.of(ElementModel.values());
        element = pick(random, pick(random, List.of(RandomCall.SCALARS, RandomCall.SCALARS, padded, all, all)));
        ops = Stream.of(Op.values()).filter(element::takes).toList();
        largest = Math.min(mostBytes, random.nextInt(20) == 0 ? LARGE : random.nextBoolean() ? MEDIUM : SMALL);
        threads = largest == LARGE || random.nextBoolean() ? 1 : random.nextInt(2, largest == SMALL ? 6 : 3);
        virtual = random.nextBoolean();
        skew = random.nextInt(5) == 0 ? random.nextInt(1, 8) : 0;
        slots = size * threads;
        slotBytes = (long) TypeShape.SPREAD * (largest / element.extent + RandomCall.SURPLUS + LEEWAY) * element.extent;
        models = new MemorySegment[size];
        Arrays.setAll(models, _ -> contents());
    }

    /** Runs one program. The call is collective. Consecutive seeds go through the kinds of window. */
    static void run(Communicator world, long seed, int mostBytes) {
        WindowKind kind = WindowKind.values()[Math.floorMod(seed, WindowKind.values().length)];
        SplittableRandom random = new SplittableRandom(seed);
        // The ranks are shuffled, and at times split into teams that run side by side.
        int[] teams =
                random.ints(world.size(), 0, random.nextInt(4) == 0 ? 2 : 1).toArray();
        int[] keys = random.ints(world.size()).toArray();
        try (Communicator near = kind == WindowKind.SHARED ? world.splitByNode() : world.dup();
                Communicator team = near.split(teams[world.rank()], keys[world.rank()])) {
            RandomProgram program = new RandomProgram(random, team.size(), mostBytes);
            try {
                WindowFixture.on(kind, team, program.models[0].byteSize(), program::run);
            } catch (AssertionError failure) {
                throw new AssertionError("seed " + seed + ", " + program + ", " + failure.getMessage(), failure);
            }
        }
    }

    static <T> T pick(SplittableRandom random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private MemorySegment contents() {
        MemorySegment memory = MemorySegment.ofArray(new byte[Math.toIntExact(skew + (slots + 1) * slotBytes)]);
        memory.asSlice(skew).copyFrom(element.random(random, (slots + 1) * slotBytes / element.extent));
        return memory;
    }

    private void run(WindowFixture fixture) {
        fixture.memory.copyFrom(models[fixture.rank]);
        for (int number = 0; number < EPOCHS; number++) {
            // A thread could not use another's confined arena.
            try (BufferStorage.Arenas arenas = threads == 1
                    ? new BufferStorage.Arenas()
                    : new BufferStorage.Arenas(Arena.ofShared(), Arena.ofShared())) {
                new Round(fixture, number, arenas).run();
            }
        }
    }

    private int elements() {
        int bytes = switch (random.nextInt(8)) {
            case 0, 1 -> 1;
            case 2, 3 -> random.nextInt(1, 8) * element.extent;
            case 4 -> random.nextInt(SMALL);
            case 5 -> random.nextInt(largest);
            default -> THRESHOLDS[random.nextInt(THRESHOLDS.length)] + random.nextInt(-80, 40);
        };
        return Math.max(1, bytes % largest / element.extent);
    }

    /** One epoch, with the calls that are made in it. */
    private final class Round {
        private final WindowFixture fixture;
        private final int number;
        private final BufferStorage.Arenas arenas;
        private final RandomEpoch epoch = new RandomEpoch(random, size);

        /** Only products of integers are exact however many there are. */
        private final Op commonOp = pick(
                random,
                ops.stream()
                        .filter(op -> op != Op.REPLACE && op != Op.NO_OP)
                        .filter(op -> op != Op.PROD || element.takes(Op.BAND))
                        .toList());

        /** This rank's calls, by thread and phase. */
        private final List<List<List<RandomCall>>> scripts = new ArrayList<>();

        /** The calls that a wrong byte in this rank's memory may come from. */
        private final List<Object> story = new ArrayList<>();

        Round(WindowFixture fixture, int number, BufferStorage.Arenas arenas) {
            this.fixture = fixture;
            this.number = number;
            this.arenas = arenas;
            story.add("epoch " + number + ", " + epoch);
        }

        void run() {
            for (int origin = 0; origin < size; origin++) {
                for (int thread = 0; thread < threads; thread++) {
                    List<List<RandomCall>> script = drawScript(origin, (origin * threads + thread + number) % slots);
                    if (origin == fixture.rank) {
                        scripts.add(script);
                    }
                }
            }
            epoch.around(fixture, this::performAll, () -> scripts.forEach(script -> check(script.getLast())));
            assertSameBytes(models[fixture.rank], fixture.memory, story);
        }

        private List<List<RandomCall>> drawScript(int origin, int slot) {
            List<List<RandomCall>> script = new ArrayList<>();
            for (int phase = 0; phase < epoch.phases; phase++) {
                List<RandomCall> calls = new ArrayList<>();
                for (int target : epoch.targets(origin)) {
                    drawCalls(calls, target, slot);
                }
                for (RandomCall call : calls) {
                    if (origin == fixture.rank) {
                        call.prepare(arenas);
                    }
                    if (call.target == fixture.rank) {
                        story.add(List.of(call, "from rank " + origin));
                    }
                    call.model(random, models[call.target]);
                }
                script.add(calls);
            }
            return script;
        }

        /**
         * Draws one put, one get, or a few accumulates that overlap. Sometimes it adds an accumulate into the common
         * slot.
         */
        private void drawCalls(List<RandomCall> calls, int target, int slot) {
            switch (random.nextInt(4)) {
                case 0 -> calls.add(call(Verb.PUT, Op.REPLACE, target, slot));
                case 1 -> calls.add(call(Verb.GET, Op.NO_OP, target, slot));
                default -> {
                    for (int left = random.nextInt(1, 5); left > 0; left--) {
                        calls.add(accumulate(target, slot));
                    }
                }
            }
            if (random.nextInt(3) == 0) {
                calls.add(call(Verb.ACCUMULATE, commonOp, target, slots));
            }
        }

        private RandomCall accumulate(int target, int slot) {
            Op op = pick(random, ops);
            int choice = random.nextInt(8);
            if (choice == 0 && element.takesCompareAndSwap()) {
                return call(Verb.COMPARE_AND_SWAP, Op.REPLACE, target, slot);
            } else if (choice == 1 && element.takes(Op.SUM)) {
                return call(Verb.SCALED_ACCUMULATE, Op.SUM, target, slot);
            } else if (choice == 2) {
                return call(Verb.FETCH_AND_OP, op, target, slot);
            }
            return call(choice < 5 || op == Op.NO_OP ? Verb.GET_ACCUMULATE : Verb.ACCUMULATE, op, target, slot);
        }

        private RandomCall call(Verb verb, Op op, int target, int slot) {
            long offset = skew + slot * slotBytes + (long) random.nextInt(LEEWAY) * element.extent;
            return new RandomCall(random, verb, op, element, elements(), target, offset);
        }

        private void check(List<RandomCall> calls) {
            for (int i = 0; i < calls.size(); i++) {
                calls.get(i).check(List.of(story.getFirst(), calls.subList(0, i + 1)));
            }
        }

        private void performAll() {
            if (threads == 1) {
                perform(0);
            } else {
                Threads.run(virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon(), threads, this::perform);
            }
        }

        private void perform(int thread) {
            int[] targets = epoch.targets(fixture.rank);
            for (int phase = 0; phase < epoch.phases && targets.length > 0; phase++) {
                List<RandomCall> calls = scripts.get(thread).get(phase);
                List<Request> requests = new ArrayList<>();
                calls.forEach(call -> call.make(fixture, requests));
                Request.awaitAll(requests.toArray(Request[]::new));
                if (phase < epoch.phases - 1) {
                    if ((number + thread + phase) % 2 == 0) {
                        fixture.window.flushAll();
                    } else {
                        Arrays.stream(targets).forEach(fixture.window::flush);
                    }
                    check(calls);
                }
            }
        }
    }

    @Override
    public String toString() {
        return "%d ranks with %d %s threads".formatted(size, threads, virtual && threads > 1 ? "virtual" : "platform");
    }
}
