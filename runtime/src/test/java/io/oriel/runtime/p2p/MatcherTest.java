package io.oriel.runtime.p2p;

import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.runtime.Communicator;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares the matcher's unexpected-message queues with a list that is searched from the front, as MPI defines them. */
class MatcherTest {
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aReceiveGetsTheEarliestMessageThatSuitsIt(long seed) {
        var random = new SplittableRandom(seed);
        var matcher = new Matcher();
        List<UnexpectedMessage> model = new ArrayList<>();
        List<MessagePeer> peers = IntStream.range(0, 3)
                .mapToObj(rank ->
                        new MessagePeer(new InMemoryJob(3).world(0).engine().core(), rank))
                .toList();
        int matches = 0;
        for (int step = 0; step < 5000; step++) {
            long context = random.nextInt(2);
            if (random.nextBoolean()) {
                model.add(new UnexpectedMessage(peers.get(random.nextInt(3)), context, random.nextInt(3), (byte) 0, 0));
                matcher.add(model.getLast());
                continue;
            }
            // Wildcards start late, so that their queues have to be built from messages that are waiting already.
            int source = step > 500 && random.nextBoolean() ? Communicator.ANY_SOURCE : random.nextInt(3);
            int tag = step > 1000 && random.nextBoolean() ? Communicator.ANY_TAG : random.nextInt(3);
            UnexpectedMessage expected = model.stream()
                    .filter(message -> message.context == context)
                    .filter(message -> source == Communicator.ANY_SOURCE || message.sender.worldRank == source)
                    .filter(message -> tag == Communicator.ANY_TAG || message.tag == tag)
                    .findFirst()
                    .orElse(null);
            assertSame(expected, matcher.findUnexpected(context, source, tag), "step " + step);
            if (expected != null) {
                model.remove(expected);
                matcher.remove(expected);
                matches++;
            }
        }
        assertTrue(matches > 1000);
    }
}
