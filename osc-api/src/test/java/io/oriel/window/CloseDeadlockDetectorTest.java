package io.oriel.window;

import static io.oriel.progress.IdleStrategy.ANY_PEER;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.window.CloseDeadlockDetector.Answer;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Rank 0 of four ranks is closing a window. A rank that does not answer counts as running. */
class CloseDeadlockDetectorTest {
    private static boolean isDeadlock(Map<Integer, Answer> answers) {
        return CloseDeadlockDetector.isDeadlock(0, 4, answers);
    }

    private static Answer open(int awaited) {
        return new Answer(awaited, true, 0);
    }

    private static Answer closed(int awaited) {
        return new Answer(awaited, false, 0);
    }

    @Test
    void aChainFromARankWithTheWindowOpenIsADeadlock() {
        assertTrue(isDeadlock(Map.of(1, open(0))));
        assertTrue(isDeadlock(Map.of(1, open(2), 2, closed(0))));
    }

    @Test
    void ranksThatHaveClosedTheWindowMayWait() {
        assertFalse(isDeadlock(Map.of(1, closed(0))));
        assertFalse(isDeadlock(Map.of(1, closed(0), 2, closed(0), 3, closed(ANY_PEER))));
    }

    @Test
    void aChainThatEndsElsewhereIsNone() {
        assertFalse(isDeadlock(Map.of(1, open(3), 2, closed(0))));
        assertFalse(isDeadlock(Map.of(1, open(2), 2, open(1))));
    }

    @Test
    void aWaitForAnyoneIsOneOnlyIfNobodyRuns() {
        assertFalse(isDeadlock(Map.of(1, open(ANY_PEER), 2, closed(0))));
        assertTrue(isDeadlock(Map.of(1, open(ANY_PEER), 2, closed(0), 3, open(1))));
    }
}
