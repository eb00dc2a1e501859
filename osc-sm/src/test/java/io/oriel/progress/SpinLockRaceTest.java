package io.oriel.progress;

import io.oriel.race.ModelChecker;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Checks that both ways of taking a {@link SpinLock} exclude each other, by counting under the lock. */
class SpinLockRaceTest {
    @Test
    void holdersExcludeEachOther() {
        new ModelChecker(Locked.class, Sequential.class, 120)
                .scenario("", List.of("acquire; acquire", "call"), "acquire")
                .scenario("", List.of("acquire", "acquire", "call"), "acquire")
                .check();
    }

    public static final class Locked {
        private final SpinLock lock = new SpinLock();
        private int counter;

        /** The model checker does not look inside {@link IdleStrategy}, so this repeats the loop of its acquire. */
        public int acquire() {
            while (!lock.tryLock()) {
                Thread.onSpinWait();
            }
            int old = counter++;
            lock.unlock();
            return old;
        }

        public int call() {
            return lock.call(() -> counter++);
        }
    }

    public static final class Sequential {
        private int counter;

        public int acquire() {
            return counter++;
        }

        public int call() {
            return counter++;
        }
    }
}
