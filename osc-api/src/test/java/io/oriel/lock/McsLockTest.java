package io.oriel.lock;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.progress.CoreFixture;
import io.oriel.progress.IdleStrategy;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class McsLockTest {
    private static final int RANKS = 4;

    private final AtomicInteger tail = new AtomicInteger();
    private final AtomicIntegerArray fields = new AtomicIntegerArray(2 * RANKS);
    private final IdleStrategy idleStrategy = new CoreFixture(1).core(0).idleStrategy();
    private int counter;

    private final class Node extends McsLock {
        private final int self;

        Node(int self) {
            super(self, idleStrategy);
            this.self = self;
        }

        @Override
        protected int swapTail(int value) {
            return tail.getAndSet(value);
        }

        @Override
        protected int compareAndSwapTail(int expected, int value) {
            return tail.compareAndExchange(expected, value);
        }

        @Override
        protected int loadOwn(Field field) {
            return fields.get(2 * self + field.ordinal());
        }

        /** The yield widens the gap between a swap of the tail and the link that follows it. */
        @Override
        protected void store(int owner, Field field, int value) {
            Thread.yield();
            fields.set(2 * owner + field.ordinal(), value);
        }

        @Override
        protected long idle(long wait, int predecessor) {
            Thread.yield();
            return wait;
        }
    }

    @Test
    void holdersExcludeEachOtherAndLeaveAllFieldsZero() {
        try (var threads = Executors.newFixedThreadPool(RANKS)) {
            IntStream.range(0, RANKS).mapToObj(Node::new).forEach(node -> threads.execute(() -> count(node)));
        }
        assertEquals(RANKS * 500, counter);
        assertEquals(0, tail.get());
        assertEquals(Arrays.toString(new int[2 * RANKS]), fields.toString());
    }

    @Test
    void tryAcquireFailsOnlyWhileTheLockIsHeld() {
        var holder = new Node(0);
        assertTrue(holder.tryAcquire());
        assertFalse(new Node(1).tryAcquire());
        holder.release();
        assertTrue(new Node(1).tryAcquire());
    }

    private void count(Node node) {
        for (int i = 0; i < 500; i++) {
            node.acquire();
            int seen = counter;
            Thread.yield();
            counter = seen + 1;
            node.release();
        }
    }
}
