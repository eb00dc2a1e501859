package io.oriel.failure;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.error.OrielException;
import io.oriel.transport.ByteArrays;
import io.oriel.transport.TransportProvider.Parameters;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Tests the keep-alive ring. This process plays all ranks, and they connect over loopback. */
@Timeout(60)
class KeepAliveRingTest {
    private static final long SECRET = 0x1234_5678_9abc_def0L;
    private static final Duration LONG = Duration.ofSeconds(20);

    private final List<KeepAliveRing> rings = new ArrayList<>();

    @AfterEach
    void closeAll() {
        rings.forEach(KeepAliveRing::close);
    }

    private byte[][] open(int size) {
        for (int worldRank = 0; worldRank < size; worldRank++) {
            rings.add(new KeepAliveRing(new Parameters(worldRank, size, true, SECRET, Config.fromEnvironment()), LONG));
        }
        return rings.stream().map(KeepAliveRing::address).toArray(byte[][]::new);
    }

    private void join(byte[][] records) {
        rings.forEach(ring -> ring.connectToNext(rank -> records[rank]));
        rings.forEach(KeepAliveRing::acceptPrevious);
    }

    private void assertHearsOfDeath(int worldRank, int dead) {
        assertEquals(
                "rank " + dead + " of the job ended without closing it",
                rings.get(worldRank).awaitFailure(LONG));
    }

    @Test
    void aDeathGoesRoundPastAProcessThatIsStopped() {
        join(open(6));
        rings.get(2).close();
        for (int worldRank : new int[] {1, 0, 5, 4}) {
            assertHearsOfDeath(worldRank, 2);
            rings.get(worldRank).close();
        }
    }

    @Test
    void aCloseAfterFinalisingIsNoDeath() {
        join(open(3));
        rings.get(1).sendFin();
        rings.get(1).close();
        assertNull(rings.get(0).awaitFailure(LONG));
        assertNull(rings.get(0).awaitFailure(Duration.ofMillis(50)));
        rings.get(2).close();
        assertHearsOfDeath(0, 2);
    }

    @Test
    void dropsCallersThatAreSilentOrLackTheSecret() throws IOException {
        byte[][] records = open(2);
        int port = ByteBuffer.wrap(ByteArrays.split(ByteBuffer.wrap(records[1]))[0])
                .getInt();
        try (var silent = new Socket(InetAddress.getLoopbackAddress(), port);
                var wrong = new Socket(InetAddress.getLoopbackAddress(), port)) {
            wrong.getOutputStream()
                    .write(ByteBuffer.allocate(12).putLong(SECRET + 1).putInt(0).array());
            join(records);
            assertEquals(-1, silent.getInputStream().read());
            try {
                assertEquals(-1, wrong.getInputStream().read());
            } catch (SocketException e) {
                // The listener may accept the real rank first and then close. The kernel resets a connection that is
                // closed unread.
                assertEquals("Connection reset", e.getMessage());
            }
        }
        assertNull(rings.get(1).awaitFailure(Duration.ofMillis(50)));
        rings.get(0).close();
        assertHearsOfDeath(1, 0);
    }

    @Test
    void aRefusedDialNamesTheAddressAndTheCure() {
        byte[][] records = open(2);
        rings.get(1).close();
        String reason = assertThrows(OrielException.class, () -> rings.get(0).connectToNext(rank -> records[rank]))
                .reason();
        assertTrue(reason.matches("cannot reach rank 1 .*127\\.0\\.0\\.1 .*ORIEL_INTERFACE.*"), reason);
    }
}
