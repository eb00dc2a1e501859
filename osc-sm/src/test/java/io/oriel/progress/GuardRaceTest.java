package io.oriel.progress;

import io.oriel.race.ModelChecker;
import io.oriel.race.SharedWindowFixture;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@link SpinLock} and {@link BiasedGuard}, around a counter. */
class GuardRaceTest {
    @Test
    void guardsExclude() {
        new ModelChecker(Guarded.class, Sequential.class, 120)
                .scenario("", List.of("underGuard; underGuard", "regardless"), "underGuard")
                .scenario("own", List.of("underBias; underBias", "underBias"), "underBias")
                .scenario("own", List.of("underBias", "underBias", "underBias"), "underBias")
                .check();
    }

    public static final class Guarded {
        private final SpinLock lock = new SpinLock(SharedWindowFixture.waiting());
        private BiasedGuard biased;
        private int counter;

        public int underGuard() {
            lock.lock();
            int old = counter++;
            lock.unlock();
            return old;
        }

        public int regardless() {
            return lock.call(() -> counter++);
        }

        public int underBias() {
            biased.lock();
            int old = counter++;
            biased.unlock();
            return old;
        }

        /** The calls before a race are made by its first thread, which so becomes the owner. */
        public void own() {
            biased = new BiasedGuard(SharedWindowFixture.waiting());
        }
    }

    public static final class Sequential {
        private int counter;

        public int underGuard() {
            return counter++;
        }

        public int regardless() {
            return counter++;
        }

        public int underBias() {
            return counter++;
        }

        public void own() {}
    }
}
