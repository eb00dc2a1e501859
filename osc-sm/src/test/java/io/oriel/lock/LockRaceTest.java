package io.oriel.lock;

import io.oriel.memory.Raw;
import io.oriel.peer.Targets;
import io.oriel.progress.BiasedGuard;
import io.oriel.race.Node;
import io.oriel.race.Races;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@link FairLock} and {@link Gate}, around a counter on each target. An operation's first argument is its rank. */
class LockRaceTest {
    @Test
    void locksExcludeAndNeverDeadlock() {
        new Races(Locked.class, Sequential.class, 50)
                // One lock: its fast path and its line.
                .scenario("lease 0; lease 1", List.of("write 0 0", "write 1 0", "read 2 0"), "read 0 0")
                // A lock-all revokes a lease as it is being used, and as it is being taken.
                .scenario("lease 0", List.of("readAll 1", "write 0 0"), "readAll 1; lease 0")
                .scenario("earn 0", List.of("write 0 0; write 0 1", "readAll 1"), "readAll 1; lease 0")
                // A rank passes the gate without a lease that lasts, and two of its threads share such a pass.
                .scenario("", List.of("write 0 0; write 0 1", "readAll 1"), "readAll 1; lease 0")
                .scenario("read 0 0", List.of("write 0 0", "write 0 1"), "readAll 2")
                // Two ranks, and then two threads of one rank, take leases at once.
                .scenario("earn 0; earn 1", List.of("write 0 0", "write 1 1"), "readAll 2")
                .scenario("earn 0", List.of("write 0 0", "write 0 1"), "readAll 2")
                // Rank 0 holds what rank 1 waits for, whose lease rank 2 waits for; so rank 0 has to pass rank 2.
                .scenario("lease 1; hold 0 0", List.of("write 1 0", "readAll 2", "writeAndLetGo 0 1 0"), "readAll 2")
                .check();
    }

    /** One rank's side of the locks, called as its epochs would. */
    private static final class Rank {
        final Targets targets;
        final BiasedGuard guard = new BiasedGuard(Node.waiting());
        final Locks locks;

        Rank(int rank, Targets targets) {
            this.targets = targets;
            locks = new Locks(targets, Node.control(rank), guard, Node.waiting());
        }

        long write(int target, boolean holdsAnother) {
            lock(target, holdsAnother);
            long old = Raw.getLong(Node.data(target));
            // What no other holder may see.
            Raw.putLong(Node.data(target), -1);
            Races.linger(Node.data(target));
            Raw.putLong(Node.data(target), old + 1);
            unlock(target);
            return old;
        }

        void lock(int target, boolean holdsAnother) {
            guard.lock();
            locks.announceExclusive();
            guard.unlock();
            locks.lockExclusive(targets.get(target), holdsAnother);
        }

        void unlock(int target) {
            guard.lock();
            locks.retractExclusive(targets.get(target));
            guard.unlock();
            locks.unlockExclusive(targets.get(target));
        }
    }

    public static final class Locked {
        private final Targets[] targets = {Node.targets(0), Node.targets(1), Node.targets(2)};
        private final Rank[] ranks = new Rank[targets.length];

        public Locked() {
            Node.reset();
        }

        public long write(int rank, int target) {
            return rank(rank).write(target, false);
        }

        /** Lets the rank's next exclusive lock take a lease that lasts. */
        public void earn(int rank) {
            for (int pass = 0; pass < Gate.PASSES_BEFORE_A_LEASE; pass++) {
                lockBriefly(rank);
            }
        }

        /** Leaves the rank with an idle lease. */
        public void lease(int rank) {
            earn(rank);
            lockBriefly(rank);
        }

        private void lockBriefly(int rank) {
            rank(rank).lock(0, false);
            rank(rank).unlock(0);
        }

        public long read(int rank, int target) {
            hold(rank, target);
            long value = Raw.getLong(Node.data(target));
            letGo(rank, target);
            return value;
        }

        public long readAll(int rank) {
            Locks locks = rank(rank).locks;
            locks.lockAll();
            long both = 100 * Raw.getLong(Node.data(0)) + Raw.getLong(Node.data(1));
            locks.unlockAll();
            return both;
        }

        public void hold(int rank, int target) {
            rank(rank).locks.lockShared(targets[rank].get(target), false);
        }

        public long writeAndLetGo(int rank, int target, int held) {
            long old = rank(rank).write(target, true);
            letGo(rank, held);
            return old;
        }

        private void letGo(int rank, int target) {
            rank(rank).locks.unlockShared(targets[rank].get(target));
        }

        /** Made on first use, so that its guard is biased to a thread of the race. */
        private Rank rank(int rank) {
            if (ranks[rank] == null) {
                ranks[rank] = new Rank(rank, targets[rank]);
            }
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

        public void earn(int rank) {}

        public void lease(int rank) {}

        public void hold(int rank, int target) {}

        public long writeAndLetGo(int rank, int target, int held) {
            return counters[target]++;
        }
    }
}
