package io.oriel.sm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.Set;
import org.junit.jupiter.api.Test;

class NodeBackendTest {
    @Test
    void aRingServesALaterBackendOnlyOnceItsSendersHaveClosed() {
        NodeBackend owner = new NodeBackend(0);
        NodeBackend sender = new NodeBackend(1);
        sender.connect(0, owner.address());
        owner.close();
        assertNotEquals(ringOf(owner), ringOf(new NodeBackend(0)));
        sender.close();
        assertEquals(
                Set.of(ringOf(owner), ringOf(sender)), Set.of(ringOf(new NodeBackend(0)), ringOf(new NodeBackend(1))));
    }

    private static Place ringOf(NodeBackend backend) {
        return NodeAddress.read(backend.address()).inbox();
    }
}
