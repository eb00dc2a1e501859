package io.oriel.growth;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.runtime.Communicator;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;

/** One rank's part in each {@link Step}, through the public API. Ranks form a ring, and check all data that moves. */
final class SimulatedProgram {
    private static final int WORDS = 4;

    private static final int FROM_PREVIOUS = 0;
    private static final int FROM_NEXT = 1;
    private static final int OWNER = 2;
    private static final int COUNTER = 3;

    private final Communicator world;
    private final int rank;
    private final int next;
    private final int previous;
    private final List<Window> windows = new ArrayList<>();

    SimulatedProgram(Communicator world) {
        this.world = world;
        rank = world.rank();
        next = (rank + 1) % world.size();
        previous = Math.floorMod(rank - 1, world.size());
    }

    void run(Step step) {
        switch (step) {
            case FIRST_CREATE, CREATE -> {
                windows.add(Window.allocate(world, WORDS, Datatype.LONG));
                window().memory().setAtIndex(ValueLayout.JAVA_LONG, OWNER, rank);
            }
            case FIRST_FENCE, FENCE -> window().fence();
            case PUT_FENCE -> {
                putToNeighbours(step);
                window().fence(Assertion.NO_SUCCEED);
                check(step);
            }
            case PSCW -> {
                Group neighbours = world.group().include(previous, next);
                window().post(neighbours);
                try (Epoch _ = window().start(neighbours)) {
                    putToNeighbours(step);
                }
                window().await();
                check(step);
            }
            case SHARED -> readNext(window().lock(LockType.SHARED, next));
            case LOCK_ALL, LOCK_ALL_AGAIN -> readNext(window().lockAll());
            case FIRST_EXCLUSIVE, EXCLUSIVE, EXCLUSIVE_AGAIN -> writeNext(step);
            case LONE_EXCLUSIVE -> {
                if (rank == world.size() - 2) {
                    writeNext(step);
                }
            }
            case LONE_LOCK_ALL -> {
                // The last rank is a leaf of the global lock's tree.
                if (rank == world.size() - 1) {
                    readNext(window().lockAll());
                }
            }
            case CONTENDED -> increment();
            case MIXED -> {
                if (rank % 2 == 0) {
                    readNext(window().lockAll());
                }
                increment();
                if (rank % 2 != 0) {
                    readNext(window().lockAll());
                }
            }
            case FREE -> windows.removeLast().free();
        }
    }

    /** Checks what other ranks have written under locks, once all have finished the step. */
    void checkAfter(Step step) {
        if (step == Step.FIRST_EXCLUSIVE || step == Step.EXCLUSIVE_AGAIN || step == Step.EXCLUSIVE) {
            expect(value(step, previous), word(FROM_PREVIOUS));
        } else if (step == Step.CONTENDED && rank == 0) {
            expect(world.size(), word(COUNTER));
        } else if (step == Step.MIXED && rank == 0) {
            expect(2L * world.size(), word(COUNTER));
        }
    }

    /** Frees the windows that are left. */
    void finish() {
        windows.forEach(Window::free);
    }

    private Window window() {
        return windows.getLast();
    }

    private void putToNeighbours(Step step) {
        window().putLong(value(step, rank), next, FROM_PREVIOUS);
        window().putLong(value(step, rank), previous, FROM_NEXT);
    }

    private void writeNext(Step step) {
        try (Epoch _ = window().lock(LockType.EXCLUSIVE, next)) {
            window().putLong(value(step, rank), next, FROM_PREVIOUS);
        }
    }

    private void increment() {
        try (Epoch _ = window().lock(LockType.EXCLUSIVE, 0)) {
            window().putLong(window().getLong(0, COUNTER) + 1, 0, COUNTER);
        }
    }

    private void readNext(Epoch epoch) {
        try (epoch) {
            expect(next, window().getLong(next, OWNER));
        }
    }

    private void check(Step step) {
        expect(value(step, previous), word(FROM_PREVIOUS));
        expect(value(step, next), word(FROM_NEXT));
    }

    private long word(int index) {
        return window().memory().getAtIndex(ValueLayout.JAVA_LONG, index);
    }

    private static long value(Step step, int writer) {
        return (long) step.ordinal() << Integer.SIZE | writer;
    }

    private void expect(long expected, long found) {
        if (found != expected) {
            throw new AssertionError("rank " + rank + " found " + found + " in place of " + expected);
        }
    }
}
