package io.oriel.runtime.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the tree of the all-reduce with one, two and three levels, on a store in memory. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class KeyValueBootstrapTest {
    @SuppressWarnings("ArrayRecordComponent") // These records are never compared.
    private record Stored(byte[] bytes, int phase) {}

    private final Map<String, Stored> store = new ConcurrentHashMap<>();
    private final Phaser barriers = new Phaser();

    /** As under a launcher, a key can be put only once, and its value is visible only after a barrier. */
    private final class Rank extends KeyValueBootstrap {
        Rank(int rank, int size) {
            this.rank = rank;
            this.size = size;
        }

        @Override
        void put(String key, byte[] bytes) {
            assertNull(store.put(rank + " " + key, new Stored(bytes, barriers.getPhase())), key);
        }

        @Override
        void barrier() {
            barriers.arriveAndAwaitAdvance();
        }

        @Override
        byte[] get(int owner, String key) {
            Stored stored = Objects.requireNonNull(store.get(owner + " " + key), key);
            assertTrue(stored.phase() < barriers.getPhase(), key);
            return stored.bytes();
        }

        @Override
        void sendFinalize() {}

        @Override
        void sendAbort(int exitStatus) {}
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 32, 33, 65, 1024, 1025})
    void everyRankGetsAllValuesInRankOrder(int size) {
        byte[][] all = IntStream.range(0, size)
                .mapToObj(rank -> (rank + " ").repeat(rank % 3).getBytes(UTF_8))
                .toArray(byte[][]::new);
        barriers.bulkRegister(size);
        CompletableFuture.allOf(IntStream.range(0, size)
                        .mapToObj(rank -> CompletableFuture.runAsync(
                                () -> publishAndGather(new Rank(rank, size), all), Thread::startVirtualThread))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }

    private void publishAndGather(Rank host, byte[][] all) {
        try {
            int next = (host.rank() + 1) % host.size();
            for (int round = 0; round < 2; round++) {
                IntFunction<byte[]> published = host.publish(all[host.rank()]);
                assertArrayEquals(all, host.allGather(all[host.rank()]));
                assertArrayEquals(all[next], published.apply(next));
            }
        } finally {
            barriers.arriveAndDeregister();
        }
    }
}
