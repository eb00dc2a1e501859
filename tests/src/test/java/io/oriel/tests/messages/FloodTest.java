package io.oriel.tests.messages;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.tests.messages.MessageAssertions.ints;
import static io.oriel.tests.messages.MessageAssertions.messages;
import static io.oriel.tests.messages.MessageAssertions.next;
import static io.oriel.tests.messages.MessageAssertions.previous;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.oriel.Request;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import org.junit.jupiter.api.Tag;

/** Many messages at once take bounded memory and linear time. */
@Tag("slow")
class FloodTest {
    private static final int MANY = 100_000;

    @MpiTest
    @Setup(name = "small heap", jvmOptions = "-Xmx32m")
    void aSenderWaitsForAReceiverThatFallsBehind(Communicator world) throws Exception {
        int messages = 20_000;
        int[] data = new int[2000];
        if (world.rank() == 0) {
            for (int i = 0; i < messages; i++) {
                data[0] = i;
                world.send(data, 1, 0);
            }
            world.send(null, 0, BYTE, 1, 1);
            return;
        }
        // Without back-pressure, the receiver would have to store five times the size of its heap.
        for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() - end < 0; ) {
            assertNull(messages(world).tryProbe(0, 1));
        }
        for (int i = 0; i < messages; i++) {
            world.receive(data, 0, 0);
            assertEquals(i, data[0]);
        }
        world.receive(null, 0, BYTE, 0, 1);
    }

    @MpiTest
    void creditComesBack(Communicator world) {
        int[] data = new int[1000];
        for (int i = 0; i < 3000; i++) {
            data[0] = i;
            // Both send first, which works only while sends are eager.
            world.send(data, next(world), 0);
            world.receive(data, previous(world), 0);
            assertEquals(i, data[0]);
        }
    }

    @MpiTest
    @OnEveryDataPath
    void queuedMessagesAreReceivedBackwardsAfterCollectives(Communicator world) {
        Request[] sends = new Request[MANY];
        for (int i = 0; i < MANY; i++) {
            sends[i] = world.startSend(new int[] {i}, next(world), i);
        }
        assertEquals(2, world.allReduce(1, Op.SUM));
        int[][] rooms = new int[MANY][1];
        Request[] receives = new Request[MANY];
        for (int i = MANY - 1; i >= 0; i--) {
            receives[i] = world.startReceive(rooms[i], i % 2 == 0 ? ANY_SOURCE : previous(world), i);
        }
        Request.awaitAll(receives);
        Request.awaitAll(sends);
        assertArrayEquals(ints(MANY, i -> i), ints(MANY, i -> rooms[i][0]));
    }

    @MpiTest(ranks = {1, 2})
    void postedReceivesAreFilledInOrder(Communicator world) {
        int[][] rooms = new int[MANY][1];
        Request[] receives = new Request[MANY];
        for (int i = 0; i < MANY; i++) {
            receives[i] = world.startReceive(rooms[i], previous(world), i % 2);
        }
        world.barrier();
        for (int tag = 1; tag >= 0; tag--) {
            for (int i = tag; i < MANY; i += 2) {
                world.send(new int[] {i}, next(world), tag);
            }
        }
        Request.awaitAll(receives);
        assertArrayEquals(ints(MANY, i -> i), ints(MANY, i -> rooms[i][0]));
    }

    @MpiTest(ranks = 8)
    void oneRankDrainsManySendersOneAfterTheOther(Communicator world) {
        int each = 5000;
        int[] data = new int[1];
        for (int source = world.size() - 1; source > 0; source--) {
            for (int i = 0; i < each; i++) {
                if (world.rank() == source) {
                    world.send(new int[] {i}, 0, 0);
                } else if (world.rank() == 0) {
                    world.receive(data, source, 0);
                    assertEquals(i, data[0]);
                }
            }
        }
    }
}
