package io.oriel.tests.messages;

import static io.oriel.Team.PROC_NULL;
import static io.oriel.datatype.Datatype.INT;
import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.runtime.Communicator.ANY_TAG;
import static io.oriel.tests.messages.MessageAssertions.inThreads;
import static io.oriel.tests.messages.MessageAssertions.ints;
import static io.oriel.tests.messages.MessageAssertions.messages;
import static io.oriel.tests.messages.MessageAssertions.next;
import static io.oriel.tests.messages.MessageAssertions.previous;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Request;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.ReceiveRequest;
import io.oriel.runtime.Status;
import io.oriel.runtime.p2p.MessageRequest;
import io.oriel.runtime.p2p.PointToPoint.Mode;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Tests which receive gets which message. */
class MatchingTest {
    private static final int LONG_MESSAGE = 20_000;

    @MpiTest(ranks = {1, 2})
    void shortAndLongMessagesDoNotOvertakeEachOther(Communicator world) {
        Request[] sends = new Request[200];
        for (int i = 0; i < sends.length; i++) {
            int number = i;
            sends[i] = world.startSend(ints(i % 3 == 0 ? LONG_MESSAGE : 1, _ -> number), next(world), i % 5);
        }
        int[] room = new int[LONG_MESSAGE];
        for (int i = 0; i < sends.length; i++) {
            Status status = world.receive(room, i % 2 == 0 ? ANY_SOURCE : previous(world), i % 4 < 2 ? ANY_TAG : i % 5);
            assertEquals(i, room[0]);
            assertEquals(i % 5, status.tag());
        }
        Request.awaitAll(sends);
    }

    /** The first round is a fresh process's first use of wildcards, while messages are waiting. */
    @MpiTest(ranks = 1)
    @Setup(name = "own process", jvmOptions = "-Doriel.test=matching")
    void matchingFollowsASequentialModel(Communicator world) {
        var random = new SplittableRandom(11);
        record Posted(int tag, IntBuffer room, ReceiveRequest request) {}
        List<int[]> waiting = new ArrayList<>();
        List<Posted> posted = new ArrayList<>();
        for (int step = 0; step < 20_000; step++) {
            int tag = random.nextInt(6);
            if (step < 100 || random.nextBoolean()) {
                world.send(new int[] {step}, 0, tag);
                // The probe makes this rank handle the message now, as the model does.
                messages(world).tryProbe(0, 99);
                Posted first = posted.stream()
                        .filter(p -> p.tag() == tag || p.tag() == ANY_TAG)
                        .findFirst()
                        .orElse(null);
                if (first == null) {
                    waiting.add(new int[] {tag, step});
                } else {
                    posted.removeIf(p -> p.request().equals(first.request()));
                    assertEquals(tag, first.request().status().tag());
                    assertEquals(step, first.room().get(0));
                }
                continue;
            }
            int wanted = random.nextInt(4) == 0 ? ANY_TAG : tag;
            int[] room = {-1};
            ReceiveRequest request = world.startReceive(room, random.nextBoolean() ? 0 : ANY_SOURCE, wanted);
            int[] first = waiting.stream()
                    .filter(m -> wanted == ANY_TAG || m[0] == wanted)
                    .findFirst()
                    .orElse(null);
            assertEquals(first != null, request.test());
            if (first == null) {
                posted.add(new Posted(wanted, IntBuffer.wrap(room), request));
            } else {
                waiting.remove(first);
                assertEquals(first[1], room[0]);
            }
        }
    }

    @MpiTest(ranks = {3, 8})
    void anySourceGetsEachRanksMessagesInOrder(Communicator world) {
        try (Communicator reversed = world.split(0, -world.rank())) {
            int each = 500;
            if (reversed.rank() != 0) {
                for (int i = 0; i < each; i++) {
                    reversed.send(new int[] {reversed.rank(), i}, 0, Integer.MAX_VALUE);
                }
                return;
            }
            int[] seen = new int[world.size()];
            int[] room = new int[2];
            for (int i = 0; i < each * (world.size() - 1); i++) {
                int source =
                        reversed.receive(room, ANY_SOURCE, Integer.MAX_VALUE).source();
                assertArrayEquals(new int[] {source, seen[source]++}, room);
            }
        }
    }

    @MpiTest(ranks = {1, 3})
    void wildcardsCatchNeitherCollectivesNorOtherCommunicators(Communicator world) {
        try (Communicator first = world.dup();
                Communicator second = world.dup()) {
            int[] room = new int[1];
            ReceiveRequest receive = first.startReceive(room, ANY_SOURCE, ANY_TAG);
            second.send(new int[] {2}, next(world), 0);
            assertEquals(world.size(), first.allReduce(1, Op.SUM));
            second.receive(new int[1], previous(world), 0);
            assertFalse(receive.test());
            first.barrier();
            first.send(new int[] {1}, next(world), 0);
            receive.await();
            assertEquals(1, room[0]);
        }
    }

    @MpiTest(ranks = {1, 2})
    void aProbeDescribesAMessageAndLeavesIt(Communicator world) {
        assertNull(messages(world).tryProbe(ANY_SOURCE, 40));
        world.barrier();
        for (int length : new int[] {0, 3, LONG_MESSAGE}) {
            Request send = world.startSend(new int[length], next(world), 40);
            var expected = new Status(previous(world), 40, 4L * length);
            assertEquals(expected, messages(world).probe(previous(world), ANY_TAG));
            assertEquals(expected, messages(world).tryProbe(ANY_SOURCE, 40));
            assertEquals(expected, world.receive(new int[length], ANY_SOURCE, 40));
            send.await();
        }
    }

    @MpiTest(ranks = {1, 2})
    void aSynchronousSendWaitsForItsReceive(Communicator world) {
        for (int count = 0; count < 2; count++) {
            Request send = messages(world).startSend(new int[] {4}, count, INT, next(world), 0, Mode.SYNCHRONOUS);
            messages(world).probe(previous(world), 0);
            world.barrier();
            assertFalse(send.test());
            world.barrier();
            int[] room = new int[1];
            world.receive(room, previous(world), 0);
            send.await();
            assertEquals(4 * count, room[0]);
        }
    }

    @MpiTest(ranks = {1, 2})
    void onlyUnmatchedTransfersAreCancelled(Communicator world) {
        int[] room = {0};
        MessageRequest receive = messages(world).startReceive(room, 1, INT, ANY_SOURCE, 1);
        MessageRequest send =
                messages(world).startSend(new int[LONG_MESSAGE], LONG_MESSAGE, INT, next(world), 2, Mode.STANDARD);
        receive.cancel();
        send.cancel();
        Request.awaitAll(receive, send);
        assertTrue(receive.isCancelled());
        assertTrue(send.isCancelled());
        world.barrier();
        assertNull(messages(world).tryProbe(ANY_SOURCE, 2));

        MessageRequest matched = messages(world).startReceive(new int[1], 1, INT, previous(world), 1);
        world.barrier();
        MessageRequest late = messages(world).startSend(new int[] {5}, 1, INT, next(world), 1, Mode.SYNCHRONOUS);
        late.cancel();
        late.await();
        world.barrier();
        matched.cancel();
        matched.await();
        assertFalse(late.isCancelled());
        assertFalse(matched.isCancelled());
        assertEquals(0, room[0]);
    }

    @MpiTest(ranks = 1)
    void procNullCompletesAtOnce(Communicator world) {
        var nothing = new Status(PROC_NULL, ANY_TAG, 0);
        int[] room = {7};
        world.send(new int[LONG_MESSAGE], PROC_NULL, 0);
        assertTrue(world.startSend(room, PROC_NULL, 0).test());
        assertEquals(nothing, world.receive(room, PROC_NULL, 3));
        assertEquals(nothing, world.startReceive(room, PROC_NULL, 3).status());
        assertEquals(nothing, messages(world).probe(PROC_NULL, 3));
        assertEquals(7, room[0]);
    }

    @MpiTest(ranks = {1, 3})
    void threadsExchangeMessagesAtOnce(Communicator world) throws Exception {
        inThreads(4, thread -> {
            for (int i = 0; i < 300; i++) {
                int length = i % 10 == 0 ? LONG_MESSAGE : 2;
                int base = thread * 1000 + i;
                int[] room = new int[length];
                Request receive = world.startReceive(room, previous(world), thread);
                world.send(ints(length, j -> base + j), next(world), thread);
                receive.await();
                assertArrayEquals(ints(length, j -> base + j), room);
            }
        });
    }
}
