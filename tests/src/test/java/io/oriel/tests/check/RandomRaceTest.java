package io.oriel.tests.check;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.tests.check.HappensBeforeModel.Step;
import io.oriel.tests.check.HappensBeforeModel.Verb;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Compares the checker with a {@link HappensBeforeModel}, on race-free random programs from which one synchronisation is then removed. */
class RandomRaceTest {
    private static final int PROGRAMS = 12;
    private static final int STEPS = 50;
    private static final int REMOVALS = 5;
    private static final int WORDS = 4;

    @MpiTest(ranks = 3, transports = "ofi", check = true, timeoutSeconds = 180)
    @Tag("slow")
    void theVerdictsAreTheSameOnANetwork(Communicator world) {
        aProgramIsReportedIfAndOnlyIfTheModelFindsARace(world);
    }

    @MpiTest(ranks = 3, transports = "sm", check = true, timeoutSeconds = 180)
    void aProgramIsReportedIfAndOnlyIfTheModelFindsARace(Communicator world) {
        int racy = 0;
        for (int seed = 0; seed < PROGRAMS; seed++) {
            var random = new SplittableRandom(seed);
            boolean fences = seed % 4 == 0;
            List<Step> clean = draw(random, world.size(), fences);
            check(world, clean, fences);
            int[] removable = IntStream.range(0, STEPS)
                    .filter(i -> clean.get(i).verb().synchronises())
                    .toArray();
            for (int i = 0; i < REMOVALS; i++) {
                List<Step> changed = new ArrayList<>(clean);
                changed.remove(removable[random.nextInt(removable.length)]);
                racy += check(world, changed, fences) ? 1 : 0;
            }
        }
        assertTrue(racy >= PROGRAMS && racy < PROGRAMS * REMOVALS, racy + " programs race");
    }

    /** Draws mostly accesses, and keeps each step that leaves the program free of races. */
    private static List<Step> draw(SplittableRandom random, int ranks, boolean fences) {
        List<Verb> accesses = List.of(Verb.PUT, Verb.GET, Verb.ACCUMULATE, Verb.LOAD, Verb.STORE);
        List<Verb> orders = fences
                ? List.of(Verb.FENCE, Verb.FENCE, Verb.MESSAGE)
                : List.of(Verb.FLUSH, Verb.FLUSH, Verb.FLUSH_LOCAL, Verb.MESSAGE, Verb.NOTIFICATION, Verb.BARRIER);
        List<Step> program = new ArrayList<>();
        while (program.size() < STEPS) {
            List<Verb> verbs = random.nextInt(fences ? 12 : 6) == 0 ? orders : accesses;
            int rank = random.nextInt(ranks);
            program.add(new Step(
                    verbs.get(random.nextInt(verbs.size())),
                    rank,
                    (rank + random.nextInt(1, ranks)) % ranks,
                    random.nextInt(WORDS - 1)));
            if (HappensBeforeModel.hasRace(program, ranks)) {
                program.removeLast();
            }
        }
        return program;
    }

    private static boolean check(Communicator world, List<Step> program, boolean fences) {
        Window window = Window.allocate(world, WORDS, Datatype.LONG);
        if (fences) {
            window.fence();
        }
        try (Epoch _ = fences ? window::fence : window.lockAll()) {
            for (int number = 0; number < program.size(); number++) {
                run(world, window, program.get(number), number);
            }
        }
        window.free();
        String findings = CheckedJob.takeFindings(world);
        boolean races = HappensBeforeModel.hasRace(program, world.size());
        if (world.rank() == 0) {
            assertEquals(races, !findings.isEmpty(), () -> program + "\n" + findings);
        }
        return races;
    }

    private static void run(Communicator world, Window window, Step step, int number) {
        long[] words = new long[2];
        int peer = step.peer();
        if (step.verb() == Verb.BARRIER) {
            world.barrier();
        } else if (step.verb() == Verb.FENCE) {
            window.fence();
        } else if (world.rank() == step.rank()) {
            switch (step.verb()) {
                case PUT -> window.put(words, peer, step.index());
                case GET -> window.get(words, peer, step.index());
                case ACCUMULATE -> window.accumulate(words, Op.SUM, peer, step.index());
                case LOAD -> MemorySegment.copy(window.memory(), JAVA_LONG, 8L * step.index(), words, 0, 2);
                case STORE -> window.memory().asSlice(8L * step.index(), 16).fill((byte) 1);
                case FLUSH -> window.flush(peer);
                case FLUSH_LOCAL -> window.flushLocal(peer);
                case MESSAGE -> world.send(words, 1, Datatype.LONG, peer, number);
                default -> window.sendNotification(peer, number);
            }
        } else if (world.rank() == peer && step.verb() == Verb.MESSAGE) {
            world.receive(words, 1, Datatype.LONG, step.rank(), number);
        } else if (world.rank() == peer && step.verb() == Verb.NOTIFICATION) {
            window.awaitNotifications(number, 1);
        }
    }
}
