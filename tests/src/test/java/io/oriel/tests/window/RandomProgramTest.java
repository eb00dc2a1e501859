package io.oriel.tests.window;

import static io.oriel.tests.window.Checks.assertSameBytes;
import static io.oriel.tests.window.Checks.randomBytes;

import io.oriel.Request;
import io.oriel.Window;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.spi.Backend;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Seeded random programs against a sequential model. Every rank draws the whole program and models every window. There
 * are no races, because in each epoch each origin has a slot of each window to itself.
 * The variable {@code ORIEL_TEST_SEED} chooses other programs.
 */
@OnEveryTransport
class RandomProgramTest {
    private static final long SEED = Long.parseLong(System.getenv().getOrDefault("ORIEL_TEST_SEED", "1"));
    private static final int EPOCHS = 9;

    /** Sizes near which a transfer changes its way: a stage, a message, and the least cross-memory copy. */
    private static final int[] THRESHOLDS = {8 << 10, 12 << 10, Backend.MAX_MESSAGE_BYTES, 16 << 10, 32 << 10};

    private static final int SLOT_BYTES = Shape.SPREAD * (33 << 10);

    @MpiTest(
            ranks = {1, 2, 3},
            timeoutSeconds = 180)
    void programsMatchTheModel(Communicator world) {
        SplittableRandom seeds = new SplittableRandom(SEED + world.size());
        List<Element> padded = List.of(Element.SHORT_INT, Element.LONG_INT, Element.DOUBLE_INT);
        Rig.each(world, (long) SLOT_BYTES * world.size(), rig -> {
            for (Element element : List.of(pick(seeds, padded), pick(seeds, List.of(Element.values())))) {
                new Program(rig, element, seeds.split()).run();
            }
        });
    }

    private static <T> T pick(SplittableRandom random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static final class Program {
        private final Rig rig;
        private final Element element;
        private final SplittableRandom random;
        private final MemorySegment[] models;
        private final List<Op> ops;

        // What this rank does in the current epoch, and checks after it.
        private final List<Runnable> calls = new ArrayList<>();
        private final List<Runnable> checks = new ArrayList<>();
        private final List<String> story = new ArrayList<>();

        Program(Rig rig, Element element, SplittableRandom random) {
            this.rig = rig;
            this.element = element;
            this.random = random;
            ops = Stream.of(Op.values()).filter(element::takes).toList();
            models = new MemorySegment[rig.size];
            Arrays.setAll(models, _ -> element.random(random, rig.memory.byteSize() / element.extent));
        }

        void run() {
            rig.memory.copyFrom(models[rig.rank]);
            for (int epoch = 0; epoch < EPOCHS; epoch++) {
                Sync sync = pick(random, List.of(Sync.values()));
                story.add("seed " + SEED + ", epoch " + epoch + " by " + sync);
                try (Storage.Arenas arenas = new Storage.Arenas()) {
                    for (int origin = 0; origin < rig.size; origin++) {
                        int targets = sync == Sync.FENCE || sync == Sync.LOCK_ALL ? rig.size : 1;
                        for (int step = 1; step <= targets; step++) {
                            draw(origin, (origin + step) % rig.size, (origin + epoch) % rig.size, arenas);
                        }
                    }
                    sync.around(rig, () -> calls.forEach(Runnable::run), () -> checks.forEach(Runnable::run));
                }
                assertSameBytes(models[rig.rank], rig.memory, story);
                calls.clear();
                checks.clear();
                story.clear();
            }
            rig.meet();
        }

        /** Draws one put, one get, or a few accumulates that overlap. */
        private void draw(int origin, int target, int slot, Storage.Arenas arenas) {
            int choice = random.nextInt(4);
            for (int left = choice < 2 ? 1 : random.nextInt(1, 4); left > 0; left--) {
                long offset = (long) slot * SLOT_BYTES + (long) random.nextInt(4) * element.extent;
                Op op = choice == 0 ? Op.REPLACE : choice == 1 ? Op.NO_OP : pick(random, ops);
                operation(origin, target, offset, op, choice < 2, arenas);
            }
        }

        private void operation(int origin, int target, long offset, Op op, boolean copy, Storage.Arenas arenas) {
            int n = size();
            boolean fetches = op == Op.NO_OP || (!copy && random.nextBoolean());
            boolean request = random.nextInt(4) == 0;
            Shape sent = Shape.random(random, element, n);
            Shape there = Shape.random(random, element, n + surplus());
            Shape fetched = Shape.random(random, element, there.elements + surplus());
            MemorySegment operands = element.random(random, op == Op.NO_OP ? 0 : sent.reach());
            MemorySegment results = randomBytes(n, fetches ? fetched.reach() * element.extent : 0);
            Storage originStorage = pick(random, List.of(Storage.values()));
            Storage resultStorage = pick(random, List.of(Storage.values()));
            String line = "%n%d to %d at %d, %s %s: %s in %s, %s there, %s in %s"
                    .formatted(
                            origin,
                            target,
                            offset,
                            copy ? "copy" : "accumulate",
                            op,
                            sent,
                            originStorage,
                            there,
                            fetches ? fetched : "nothing",
                            resultStorage);
            story.add(line);

            if (origin == rig.rank) {
                Storage.Buffer from = originStorage.copyOf(operands, arenas);
                Storage.Buffer to = resultStorage.copyOf(results, arenas);
                Call call = new Call(from.object(), sent, to.object(), fetched, target, rig.at(target, offset), there);
                calls.add(() -> call.make(rig.window, op, copy, fetches, request));
                checks.add(() -> {
                    assertSameBytes(results, to.bytes(), "seed " + SEED + ", the result of" + line);
                    assertSameBytes(operands, from.bytes(), "seed " + SEED + ", the origin of" + line);
                    from.bytes().fill((byte) -1);
                });
            }
            MemorySegment model = models[target].asSlice(offset);
            if (fetches && origin == rig.rank) {
                there.apply(Op.REPLACE, model, fetched, results);
            }
            sent.apply(op, operands, there, model);
        }

        private int size() {
            return switch (random.nextInt(5)) {
                case 0 -> 1;
                case 1 -> random.nextInt(1, 8);
                case 2 -> random.nextInt(1, 200);
                default -> (THRESHOLDS[random.nextInt(THRESHOLDS.length)] + random.nextInt(-80, 40)) / element.extent;
            };
        }

        /** A destination may be longer. */
        private int surplus() {
            return random.nextInt(5) == 0 ? random.nextInt(1, 4) : 0;
        }
    }

    private record Call(Object origin, Shape sent, Object result, Shape fetched, int rank, long at, Shape there) {
        void make(Window window, Op op, boolean copy, boolean fetches, boolean request) {
            if (request) {
                start(window, op, copy, fetches).await();
            } else if (copy && fetches) {
                window.get(result, fetched.count, fetched.type, rank, at, there.count, there.type);
            } else if (copy) {
                window.put(origin, sent.count, sent.type, rank, at, there.count, there.type);
            } else if (fetches) {
                window.getAccumulate(
                        origin,
                        sent.count,
                        sent.type,
                        result,
                        fetched.count,
                        fetched.type,
                        rank,
                        at,
                        there.count,
                        there.type,
                        op);
            } else {
                window.accumulate(origin, sent.count, sent.type, rank, at, there.count, there.type, op);
            }
        }

        private Request start(Window window, Op op, boolean copy, boolean fetches) {
            if (copy) {
                return fetches
                        ? window.rget(result, fetched.count, fetched.type, rank, at, there.count, there.type)
                        : window.rput(origin, sent.count, sent.type, rank, at, there.count, there.type);
            }
            return fetches
                    ? window.rgetAccumulate(
                            origin,
                            sent.count,
                            sent.type,
                            result,
                            fetched.count,
                            fetched.type,
                            rank,
                            at,
                            there.count,
                            there.type,
                            op)
                    : window.raccumulate(origin, sent.count, sent.type, rank, at, there.count, there.type, op);
        }
    }
}
