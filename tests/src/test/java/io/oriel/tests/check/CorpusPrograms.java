package io.oriel.tests.check;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.Epoch;
import io.oriel.Group;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.runtime.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * Some programs of the corpus. Each public method of a subclass is a pair of programs for three ranks: it has a data race if {@link #racy} is set, and
 * none otherwise. Each run gets a new instance, with a new window of 64 longs.
 */
abstract class CorpusPrograms {
    Communicator world;
    int rank;
    boolean racy;
    Window window;
    MemorySegment memory;
    final long[] data = new long[4];
    final long[] result = new long[4];

    void open(Communicator communicator, boolean withRace) {
        world = communicator;
        rank = world.rank();
        racy = withRace;
        window = Window.allocate(world, 64, Datatype.LONG);
        memory = window.memory();
    }

    void on(int chosen, Runnable action) {
        if (rank == chosen) {
            action.run();
        }
    }

    /** Makes the synchronisation that the racy program lacks. */
    void unlessRacy(Runnable action) {
        if (!racy) {
            action.run();
        }
    }

    void inFence(Runnable action) {
        window.fence();
        action.run();
        window.fence();
    }

    void inLockAll(Runnable action) {
        try (Epoch _ = window.lockAll()) {
            action.run();
        }
    }

    long load(long index) {
        return memory.getAtIndex(JAVA_LONG, index);
    }

    void store(long index) {
        memory.setAtIndex(JAVA_LONG, index, 7);
    }

    void message(int from, int to) {
        on(from, () -> world.send(new int[1], 1, Datatype.INT, to, 0));
        on(to, () -> world.receive(new int[1], 1, Datatype.INT, from, 0));
    }

    /** Rank 0 completes a put on rank 2, and rank 1 then gets that word. Only the given calls can order the two. */
    void putThenGet(Runnable between) {
        inLockAll(() -> {
            on(0, () -> {
                window.putLong(1, 2, 0);
                window.flush(2);
            });
            between.run();
            on(1, () -> window.getLong(2, 0));
        });
    }

    Group group(int... ranks) {
        return window.group().include(ranks);
    }

    static void use(Object value) {
        Objects.requireNonNull(value);
    }
}
