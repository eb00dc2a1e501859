package io.oriel.sm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.Set;
import org.junit.jupiter.api.Test;

class SmTransportTest {
    @Test
    void aLaterTransportReusesARingOnlyOnceItsSendersHaveClosed() {
        SmTransport owner = new SmTransport(0, false);
        SmTransport sender = new SmTransport(1, false);
        sender.worker(0).connect(0, owner.worker(0).address());
        owner.close();
        assertNotEquals(ringOf(owner), ringOf(new SmTransport(0, false)));
        sender.close();
        assertEquals(
                Set.of(ringOf(owner), ringOf(sender)),
                Set.of(ringOf(new SmTransport(0, false)), ringOf(new SmTransport(1, false))));
    }

    private static HeapOffset ringOf(SmTransport transport) {
        return SmAddress.read(transport.worker(0).address()).ring();
    }
}
