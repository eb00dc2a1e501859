package io.oriel.window;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.group.RankGroup;
import io.oriel.progress.CoreFixture;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WindowFreeProtocolTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 6, 7, 12})
    void noRankReleasesBeforeTheLastArrivalAndThenAllDo(int size) {
        var random = new Random(size);
        for (int round = 0; round < 20; round++) {
            var ranks = new CoreFixture(size);
            List<Integer> released = new ArrayList<>();
            List<WindowFreeProtocol.Barrier> barriers = barriers(ranks, size, released);
            Collections.shuffle(barriers, random);
            for (WindowFreeProtocol.Barrier barrier : barriers) {
                assertEquals(List.of(), released);
                barrier.arrive();
                ranks.drain();
            }
            assertEquals(
                    IntStream.range(0, size).boxed().toList(),
                    released.stream().sorted().toList());
        }
    }

    @Test
    void aWaiterNamesTheChildThatIsMissingOrElseItsParent() {
        var ranks = new CoreFixture(3);
        List<WindowFreeProtocol.Barrier> barriers = barriers(ranks, 3, new ArrayList<>());
        barriers.get(0).arrive();
        barriers.get(1).arrive();
        ranks.drain();
        assertEquals(2, barriers.get(0).awaitedPeer());
        assertEquals(0, barriers.get(1).awaitedPeer());
    }

    private static List<WindowFreeProtocol.Barrier> barriers(CoreFixture ranks, int size, List<Integer> released) {
        return IntStream.range(0, size)
                .mapToObj(rank -> new WindowServices(ranks.core(rank))
                        .freeProtocol.add(() -> 1, RankGroup.world(size, rank), () -> released.add(rank)))
                .collect(Collectors.toCollection(ArrayList::new));
    }
}
