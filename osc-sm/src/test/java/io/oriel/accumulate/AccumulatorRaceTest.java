package io.oriel.accumulate;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.race.ModelChecker;
import io.oriel.race.SharedWindowFixture;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Races single-element atomics against bulk accumulates on one element of rank 1's window. The first argument of each
 * operation is its rank.
 */
class AccumulatorRaceTest {
    private static final int TARGET = 1;

    @Test
    void updatesOfOneElementExcludeEachOther() {
        new ModelChecker(Accumulated.class, Sequential.class, 120)
                .scenario("", List.of("add 0; swap 0 1 10", "run 2"), "add 1")
                // The second thread of a rank sets its flag in another slot than the first thread.
                .scenario("crowd 0", List.of("add 0", "run 1"), "add 1")
                .scenario("", List.of("run 0", "run 1", "add 2"), "add 1")
                // A bulk accumulate clears the bit that an earlier atomic has set.
                .scenario("add 0", List.of("add 0; add 0", "run 1; run 1"), "add 1")
                .scenario("", List.of("addShort 0; addShort 0", "swapShort 1 1 10"), "addShort 2")
                .check();
    }

    public static final class Accumulated {
        private final List<LocalAccumulator> ranks = List.of(
                SharedWindowFixture.accumulator(0),
                SharedWindowFixture.accumulator(1),
                SharedWindowFixture.accumulator(2));
        private final long stateAddress = SharedWindowFixture.state(TARGET);
        private final long element = SharedWindowFixture.data(TARGET);

        public Accumulated() {
            SharedWindowFixture.reset();
        }

        public long add(int rank) {
            return ranks.get(rank).fetchAndOp(TARGET, stateAddress, PredefinedType.LONG, Op.SUM, element, 1);
        }

        public long swap(int rank, int expected, int value) {
            return ranks.get(rank).compareAndSwap(TARGET, stateAddress, PredefinedType.LONG, element, expected, value);
        }

        public long addShort(int rank) {
            return ranks.get(rank).fetchAndOp(TARGET, stateAddress, PredefinedType.SHORT, Op.SUM, element, 1);
        }

        public long swapShort(int rank, int expected, int value) {
            return ranks.get(rank).compareAndSwap(TARGET, stateAddress, PredefinedType.SHORT, element, expected, value);
        }

        /** Leaves one thread of the rank in the middle of a single-element atomic on another target. */
        public void crowd(int rank) {
            new ReaderIndicator(
                            WindowStateLayout.ATOMIC_READERS,
                            SharedWindowFixture.state(rank),
                            new long[0],
                            SharedWindowFixture.waiting())
                    .enter(TARGET + 2);
        }

        /**
         * Makes a bulk accumulate. It does the kernel's work itself, because Lincheck cannot switch threads inside a
         * hidden class.
         */
        public long run(int rank) {
            ranks.get(rank).beginBulk(TARGET, stateAddress, PredefinedType.LONG);
            long old = UnsafeMemory.getLong(element);
            ModelChecker.linger(element);
            UnsafeMemory.putLong(element, old + 1);
            ranks.get(rank).endBulk(stateAddress);
            return old;
        }
    }

    public static final class Sequential {
        private long element;

        public long add(int rank) {
            return element++;
        }

        public long swap(int rank, int expected, int value) {
            long old = element;
            element = old == expected ? value : old;
            return old;
        }

        public long addShort(int rank) {
            return add(rank);
        }

        public long swapShort(int rank, int expected, int value) {
            return swap(rank, expected, value);
        }

        public void crowd(int rank) {}

        public long run(int rank) {
            return add(rank);
        }
    }
}
