package io.oriel.lock;

import io.oriel.LockType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.race.ModelChecker;
import io.oriel.race.SharedWindowFixture;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Races {@link TicketLock} and {@link SharedMemoryGlobalLock}, which protect a counter on each target. The first
 * argument of each operation is its rank.
 */
@Tag("slow")
class LockRaceTest {
    @Test
    void locksExcludeAndNeverDeadlock() {
        new ModelChecker(Locked.class, Sequential.class, 50)
                // These scenarios cover the fast path and the queue of one lock.
                .scenario("read 0 0; read 1 0; read 2 0", List.of("write 0 0", "write 1 0", "read 2 0"), "read 0 0")
                // A lock-all races with the exclusive locks of one thread, of two threads, and of two ranks.
                .scenario("read 0 0", List.of("write 0 0; write 0 1", "readAll 1"), "readAll 1; write 0 0")
                .scenario("read 0 0", List.of("write 0 0", "write 0 1", "readAll 1"), "readAll 2")
                .scenario("", List.of("write 0 0", "write 1 1", "readAll 2"), "readAll 2")
                // Rank 1 waits for the lock that rank 0 holds, and rank 2 waits for rank 1. So rank 0 has to overtake
                // rank 2.
                .scenario("hold 0 0", List.of("write 1 0", "readAll 2", "writeAndLetGo 0 1 0"), "readAll 2")
                // Rank 0 holds a lock that rank 1 waits for. It has to overtake rank 1 to share the other lock with
                // rank 2.
                .scenario("hold 0 0; hold 2 1", List.of("write 1 0", "write 1 1", "readAndLetBothGo"), "readAll 2")
                .check();
    }

    /** One rank's locks, which this class calls as the rank's epochs would. */
    private static final class Rank {
        final PeerTable peers;
        final LockType[] held = new LockType[3];
        final PassiveTargetLocks locks;

        Rank(int rank, PeerTable peers) {
            this.peers = peers;
            locks = new PassiveTargetLocks(
                    peers,
                    SharedWindowFixture.state(rank),
                    null,
                    target -> held[target.rank()],
                    SharedWindowFixture.waiting());
        }

        long write(int target, boolean holdsAnother) {
            lock(target, holdsAnother);
            long old = UnsafeMemory.getLong(SharedWindowFixture.data(target));
            // No other holder may see this intermediate value.
            UnsafeMemory.putLong(SharedWindowFixture.data(target), -1);
            ModelChecker.linger(SharedWindowFixture.data(target));
            UnsafeMemory.putLong(SharedWindowFixture.data(target), old + 1);
            unlock(target);
            return old;
        }

        void lock(int target, boolean holdsAnother) {

            locks.lockExclusive(peers.get(target), holdsAnother);
        }

        void unlock(int target) {

            locks.unlockExclusive(peers.get(target));
        }
    }

    public static final class Locked {
        private final PeerTable[] targets = {
            SharedWindowFixture.targets(0), SharedWindowFixture.targets(1), SharedWindowFixture.targets(2)
        };
        private final Rank[] ranks = new Rank[targets.length];

        public Locked() {
            SharedWindowFixture.reset();
            Arrays.setAll(ranks, rank -> new Rank(rank, targets[rank]));
        }

        public long write(int rank, int target) {
            return rank(rank).write(target, false);
        }

        public long read(int rank, int target) {
            hold(rank, target);
            long value = UnsafeMemory.getLong(SharedWindowFixture.data(target));
            letGo(rank, target);
            return value;
        }

        public long readAll(int rank) {
            PassiveTargetLocks locks = rank(rank).locks;
            locks.lockAll();
            long both = 100 * UnsafeMemory.getLong(SharedWindowFixture.data(0))
                    + UnsafeMemory.getLong(SharedWindowFixture.data(1));
            locks.unlockAll();
            return both;
        }

        public void hold(int rank, int target) {
            rank(rank).locks.lockShared(targets[rank].get(target), false);
            rank(rank).held[target] = LockType.SHARED;
        }

        public long writeAndLetGo(int rank, int target, int held) {
            long old = rank(rank).write(target, true);
            letGo(rank, held);
            return old;
        }

        public void readAndLetBothGo() {
            rank(0).locks.lockShared(targets[0].get(1), true);
            letGo(0, 1);
            letGo(0, 0);
            letGo(2, 1);
        }

        private void letGo(int rank, int target) {
            rank(rank).held[target] = null;
            rank(rank).locks.unlockShared(targets[rank].get(target));
        }

        private Rank rank(int rank) {
            return ranks[rank];
        }
    }

    public static final class Sequential {
        private final long[] counters = new long[2];

        public long write(int rank, int target) {
            return counters[target]++;
        }

        public long read(int rank, int target) {
            return counters[target];
        }

        public long readAll(int rank) {
            return 100 * counters[0] + counters[1];
        }

        public void readAndLetBothGo() {}

        public void hold(int rank, int target) {}

        public long writeAndLetGo(int rank, int target, int held) {
            return counters[target]++;
        }
    }
}
