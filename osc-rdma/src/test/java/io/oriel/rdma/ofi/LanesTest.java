package io.oriel.rdma.ofi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.rdma.TransportFixture;
import io.oriel.rdma.TransportFixture.Message;
import io.oriel.transport.TransportProvider.Parameters;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** On libfabric 1.17. The receivers sleep between messages, so one that woke nobody would never be taken. */
@Timeout(30)
class LanesTest {
    private final TransportFixture[] stations = new TransportFixture[2];
    private final OfiEndpoint[] links = new OfiEndpoint[2];

    @BeforeEach
    void connect() {
        var fabricHints = new FabricHints(
                "tcp;ofi_rxm", FabricHints.DEFAULT.offeredModes(), 0, FabricHints.DEFAULT.fragmentBytes());
        for (int worldRank = 0; worldRank < 2; worldRank++) {
            stations[worldRank] =
                    new TransportFixture(OfiTransport.open(new Parameters(worldRank, 2, true, 7), fabricHints));
        }
        for (int worldRank = 0; worldRank < 2; worldRank++) {
            int other = 1 - worldRank;
            links[worldRank] =
                    (OfiEndpoint) stations[worldRank].transport.connect(other, stations[other].transport.address());
        }
    }

    @AfterEach
    void disconnect() {
        stations[0].close();
        stations[1].close();
    }

    @Test
    void aConversationInShortMessagesStaysInTheLanes() throws InterruptedException {
        int rounds = 4 * Lane.MAX_MESSAGE_BYTES;
        for (int round = 0; round < rounds; round++) {
            String text = text(round, round % (Lane.MAX_MESSAGE_BYTES + 1));
            for (int worldRank = 0; worldRank < 2; worldRank++) {
                stations[worldRank].send(links[worldRank], text);
                assertEquals(new Message(worldRank, text), stations[1 - worldRank].take());
            }
        }
        assertEquals(rounds, links[0].peer().written);
        assertEquals(rounds, links[1].peer().written);
    }

    @Test
    void crossingBurstsOverflowInOrderAndFindTheLanesAgain() throws InterruptedException {
        var random = new SplittableRandom(1);
        for (int burst = 0; burst < 100; burst++) {
            int before = links[0].peer().written;
            String[] texts = new String[3 * Lane.SLOTS];
            for (int i = 0; i < texts.length; i++) {
                texts[i] = text(burst + i, random.nextInt(Lane.MAX_MESSAGE_BYTES + 50));
            }
            for (int worldRank = 0; worldRank < 2; worldRank++) {
                for (String text : texts) {
                    stations[worldRank].send(links[worldRank], text);
                }
            }
            for (int worldRank = 0; worldRank < 2; worldRank++) {
                for (String text : texts) {
                    assertEquals(new Message(1 - worldRank, text), stations[worldRank].take());
                }
            }
            // Its stamp frees all slots, and is too long for a lane itself.
            stations[1].send(links[1], text(burst, Lane.SLOT_BYTES));
            stations[0].take();
            assertTrue(links[0].peer().written > before, "burst " + burst + " found no room");
        }
    }

    @Test
    void stampsWrapAround() {
        for (int sequence : new int[] {0, (1 << 23) - 1, 1 << 23, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
            int stamp = Stamp.of(sequence, 0x1ff, false);
            assertTrue(Stamp.hasSequence(stamp, sequence));
            assertFalse(Stamp.hasSequence(stamp, sequence + 1));
            assertFalse(Stamp.isFarewell(stamp));
            assertEquals(0xff, Stamp.taken(stamp));
        }
    }

    private static String text(int seed, int length) {
        var text = new StringBuilder();
        new SplittableRandom(seed).ints(length, 'a', 'z').forEach(text::appendCodePoint);
        return text.toString();
    }
}
