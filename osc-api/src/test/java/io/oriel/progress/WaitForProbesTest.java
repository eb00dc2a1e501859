package io.oriel.progress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.OrielException;
import java.util.List;
import org.junit.jupiter.api.Test;

class WaitForProbesTest {
    private static final long SCOPE = 5;

    private final CoreFixture ranks = new CoreFixture(3);

    @Test
    void aRankLearnsWhoWaitsForItOutsideAScope() {
        ranks.core(1).probes().probe(0, SCOPE, 0);
        ranks.core(2).probes().probe(0, 0, 0);
        ranks.drain();
        assertEquals(List.of(2), ranks.core(0).probes().waitersOutside(SCOPE));
    }

    @Test
    void aRankThatHasFinalisedSaysSoToWhoeverProbesIt() {
        ranks.core(0).detector().recordFinalized(0);
        ranks.core(1).probes().probe(0, 0, 0);
        ranks.drain();
        assertTrue(ranks.core(1).detector().hasFinalized(0));
        assertFalse(ranks.core(2).detector().hasFinalized(0));
    }

    @Test
    void aWaitForAnyPeerProbesOnlyOnceItIsLong() {
        ranks.core(0).probes().probe(IdleStrategy.ANY_PEER, 0, 1_000_000);
        assertEquals(0, ranks.inFlightTo(1) + ranks.inFlightTo(2));
        ranks.core(0).probes().probe(IdleStrategy.ANY_PEER, 0, Long.MAX_VALUE);
        assertEquals(List.of(0, 1, 1), List.of(ranks.inFlightTo(0), ranks.inFlightTo(1), ranks.inFlightTo(2)));
    }

    @Test
    void aWaitThrowsTheCauseOnceTheJobHasFailed() {
        ranks.core(0).failure().recordLoss("rank 2 has died");
        IdleStrategy idleStrategy = ranks.core(0).idleStrategy();
        OrielException thrown = assertThrows(OrielException.class, () -> {
            for (long wait = 0, steps = 0; steps < 1000; steps++) {
                wait = idleStrategy.idle(wait, WaitReason.REPLY, 1);
            }
        });
        assertEquals("rank 2 has died", thrown.reason());
    }
}
