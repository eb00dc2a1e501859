package io.oriel.tests.window;

import static io.oriel.tests.window.RandomProgram.pick;

import io.oriel.Assertion;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Window;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** One epoch of a {@link RandomProgram}: which ranks access which, and under what synchronisation. */
final class RandomEpoch {
    private enum Style {
        FENCE,
        PSCW,
        PASSIVE
    }

    /** The number of phases, which are separated by flushes. Only a passive-target epoch has more than one. */
    final int phases;

    private final Style style;
    private final int size;

    /** The lock types by origin and target. An entry is null if that origin does not access that target. */
    private final LockType[][] locks;

    private final boolean[] locksAll;

    /** Whether fences make assertions, and whether exposure ends by tests. */
    private final boolean variant;

    RandomEpoch(SplittableRandom random, int size) {
        this.size = size;
        style = pick(random, List.of(Style.FENCE, Style.PSCW, Style.PASSIVE, Style.PASSIVE));
        phases = style == Style.PASSIVE ? random.nextInt(1, 4) : 1;
        variant = random.nextBoolean();
        locks = new LockType[size][size];
        locksAll = new boolean[size];
        for (int origin = 0; origin < size; origin++) {
            locksAll[origin] = random.nextInt(3) == 0;
            for (int target = 0; target < size; target++) {
                if (random.nextInt(size + 1) < 2) {
                    locks[origin][target] = pick(random, List.of(LockType.values()));
                }
            }
        }
    }

    /** Returns the ranks that an origin accesses, from the lowest up. That order keeps locks from deadlock. */
    int[] targets(int origin) {
        return ranks(target -> locks[origin][target] != null);
    }

    private int[] ranks(IntPredicate chosen) {
        return IntStream.range(0, size).filter(chosen).toArray();
    }

    /**
     * Runs this rank's operations in the epoch. The call is collective. From its return until the next epoch, no rank
     * accesses this rank's memory. An active-target epoch has no barrier around it, so its own synchronisation must
     * ensure that.
     */
    void around(WindowFixture fixture, Runnable operations, Runnable locallyComplete) {
        Window window = fixture.window;
        int[] targets = targets(fixture.rank);
        switch (style) {
            case FENCE -> {
                window.fence(variant ? new Assertion[] {Assertion.NO_PRECEDE} : new Assertion[0]);
                operations.run();
                window.fence(variant ? new Assertion[] {Assertion.NO_SUCCEED} : new Assertion[0]);
                locallyComplete.run();
            }
            case PSCW -> {
                Group all = window.group();
                window.post(all.include(ranks(origin -> locks[origin][fixture.rank] != null)));
                window.start(all.include(targets));
                operations.run();
                window.complete();
                locallyComplete.run();
                if (variant) {
                    while (!window.test()) {
                        Thread.yield();
                    }
                } else {
                    window.await();
                }
            }
            case PASSIVE -> {
                fixture.syncAll();
                if (locksAll[fixture.rank]) {
                    window.lockAll();
                    operations.run();
                    window.unlockAll();
                } else {
                    IntStream.of(targets).forEach(target -> window.lock(locks[fixture.rank][target], target));
                    operations.run();
                    IntStream.of(targets).forEach(window::unlock);
                }
                locallyComplete.run();
                fixture.syncAll();
            }
        }
    }

    @Override
    public String toString() {
        return style + " in " + phases + " phases";
    }
}
