package io.oriel.tests.check;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Mutexes;
import io.oriel.Request;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.util.ArrayList;
import java.util.List;

/** Accesses that one kind of synchronisation orders, or just fails to. */
final class SynchronisationPrograms extends CorpusPrograms {
    public void twoPutsOfOneRank() {
        inLockAll(() -> on(0, () -> {
            window.putLong(1, 2, 0);
            unlessRacy(() -> window.flush(2));
            window.putLong(2, 2, 0);
        }));
    }

    public void localFlushIsNotRemote() {
        inLockAll(() -> {
            on(0, () -> {
                window.put(data, 2, 0);
                if (racy) {
                    window.flushLocal(2);
                } else {
                    window.flush(2);
                }
            });
            world.barrier();
            on(2, () -> load(0));
        });
    }

    public void requestIsNotRemote() {
        inLockAll(() -> {
            on(0, () -> {
                window.rput(data, 2, 0).await();
                unlessRacy(window::flushAll);
            });
            world.barrier();
            on(1, () -> window.getLong(2, 0));
        });
    }

    public void localFlushEndsAGet() {
        inLockAll(() -> {
            on(0, () -> {
                window.get(result, 2, 0);
                unlessRacy(() -> window.flushLocal(2));
            });
            world.barrier();
            on(2, () -> store(0));
        });
    }

    public void flushAfterTheBarrier() {
        inLockAll(() -> {
            on(0, () -> window.putLong(1, 2, 0));
            unlessRacy(window::flushAll);
            world.barrier();
            window.flushAll();
            on(2, () -> load(0));
        });
    }

    public void fenceOfAnotherWindow() {
        try (Window other = Window.allocate(world, 1, Datatype.LONG)) {
            inFence(() -> {
                on(0, () -> window.putLong(1, 2, 0));
                (racy ? other : window).fence();
                on(2, () -> load(0));
            });
        }
    }

    public void sharedLocks() {
        try (Epoch _ = window.lock(racy || rank == 0 ? LockType.SHARED : LockType.EXCLUSIVE, 2)) {
            window.putLong(rank, 2, 0);
        }
    }

    public void lockAllAgainstALock() {
        try (Epoch _ = rank == 0 ? window.lock(racy ? LockType.SHARED : LockType.EXCLUSIVE, 2) : window.lockAll()) {
            if (rank == 0) {
                window.putLong(1, 2, 0);
            } else {
                window.getLong(2, 0);
            }
        }
    }

    public void storeUnderTheOwnLock() {
        try (Epoch _ = window.lock(LockType.EXCLUSIVE, racy && rank == 2 ? 1 : 2)) {
            if (rank == 2) {
                store(0);
            } else {
                window.putLong(1, 2, 0);
            }
        }
    }

    public void lockWithNoCheck() {
        try (Epoch _ =
                racy ? window.lock(LockType.EXCLUSIVE, 2, Assertion.NO_CHECK) : window.lock(LockType.EXCLUSIVE, 2)) {
            window.putLong(1, 2, 0);
        }
    }

    public void loadBeforeWait() {
        on(0, () -> {
            try (Epoch _ = window.start(group(1))) {
                window.putLong(1, 1, 0);
            }
        });
        on(1, () -> {
            window.post(group(0));
            load(racy ? 0 : 1);
            window.await();
            load(0);
        });
    }

    public void storeAfterPost() {
        on(0, () -> {
            try (Epoch _ = window.start(group(1))) {
                window.get(result, 1, 0);
            }
        });
        on(1, () -> {
            store(0);
            window.post(group(0));
            store(racy ? 0 : 4);
            while (!window.test()) {
                Thread.yield();
            }
            store(0);
        });
    }

    public void completeIsNotRemote() {
        on(0, () -> {
            try (Epoch _ = window.start(group(1))) {
                window.putLong(1, 1, 0);
            }
        });
        on(1, () -> {
            window.post(group(0));
            unlessRacy(window::await);
        });
        world.barrier();
        on(1, () -> {
            load(0);
            if (racy) {
                window.await();
            }
        });
    }

    public void twoOriginsOfOneExposure() {
        if (rank == 2) {
            for (Group origins : racy ? List.of(group(0, 1)) : List.of(group(0), group(1))) {
                window.post(origins);
                window.await();
            }
        } else {
            try (Epoch _ = window.start(group(2))) {
                window.putLong(1, 2, 0);
            }
        }
    }

    public void directionOfAMessage() {
        putThenGet(() -> message(racy ? 1 : 0, racy ? 0 : 1));
    }

    public void chainOfMessages() {
        putThenGet(() -> {
            unlessRacy(() -> message(0, 2));
            message(2, 1);
        });
    }

    public void messageWithAnotherTag() {
        on(0, () -> world.send(data, 1, Datatype.LONG, 1, 1));
        putThenGet(() -> {
            on(0, () -> world.send(data, 1, Datatype.LONG, 1, 2));
            on(1, () -> world.receive(result, 1, Datatype.LONG, 0, racy ? 1 : 2));
        });
        on(1, () -> world.receive(result, 1, Datatype.LONG, 0, Communicator.ANY_TAG));
    }

    public void receiveThatIsNotAwaited() {
        List<Request> requests = new ArrayList<>();
        putThenGet(() -> {
            on(0, () -> world.send(data, 1, Datatype.LONG, 1, 0));
            on(1, () -> requests.add(world.startReceive(result, 1, Datatype.LONG, Communicator.ANY_SOURCE, 0)));
            unlessRacy(() -> requests.forEach(Request::await));
        });
        requests.forEach(Request::await);
    }

    public void longMessage() {
        long[] words = new long[100_000];
        putThenGet(() -> {
            on(racy ? 2 : 0, () -> world.send(words, words.length, Datatype.LONG, 1, 0));
            on(1, () -> world.receive(words, words.length, Datatype.LONG, Communicator.ANY_SOURCE, 0));
        });
    }

    public void rootOfABroadcast() {
        putThenGet(() -> world.broadcast(data, racy ? 2 : 0));
    }

    public void rootOfAReduction() {
        putThenGet(() -> world.reduce(data, result, 4, Datatype.LONG, Op.SUM, racy ? 2 : 1));
    }

    public void barrierOfAPart() {
        try (Communicator part = world.split(rank == (racy ? 0 : 2) ? 1 : 0, 0)) {
            putThenGet(part::barrier);
        }
    }

    public void nonBlockingBarrier() {
        List<Request> requests = new ArrayList<>();
        putThenGet(() -> {
            requests.add(world.startBarrier());
            unlessRacy(() -> requests.forEach(Request::await));
        });
        requests.forEach(Request::await);
    }

    public void flagWithoutFlush() {
        inLockAll(() -> {
            on(0, () -> {
                window.put(data, 1, 0);
                unlessRacy(() -> window.flush(1));
                window.accumulate(1L, Op.REPLACE, 1, 9);
                window.flush(1);
            });
            on(1, () -> {
                while (window.fetchAndOp(0L, Op.NO_OP, 1, 9) == 0) {
                    Thread.yield();
                }
                load(0);
                store(9);
            });
        });
    }

    public void flagInABuffer() {
        putThenGet(() -> {
            on(racy ? 2 : 0, () -> {
                window.accumulate(1L, Op.SUM, 2, 9);
                window.flush(2);
            });
            while (rank == 1 && result[0] == 0) {
                window.fetchAndOp(null, result, Datatype.LONG, 2, 9, Op.NO_OP);
                window.flushLocal(2);
            }
        });
    }

    public void accumulateReadsNothing() {
        putThenGet(() -> {
            on(0, () -> window.fetchAndOp(1L, Op.SUM, 2, 9));
            on(1, () -> window.accumulate(1L, Op.SUM, 2, 9));
            unlessRacy(world::barrier);
        });
    }

    public void spinLock() {
        inLockAll(() -> {
            long word = racy ? 8 + rank : 8;
            while (window.compareAndSwap(0L, 1L, 2, word) != 0) {
                Thread.yield();
            }
            window.putLong(window.getLong(2, 0) + 1, 2, 0);
            window.flush(2);
            window.fetchAndOp(0L, Op.REPLACE, 2, word);
        });
    }

    public void mutexWithoutFlush() {
        try (Mutexes mutexes = Mutexes.create(world, 1)) {
            inLockAll(() -> {
                try (Epoch _ = mutexes.lock(0)) {
                    window.putLong(rank, 2, 0);
                    unlessRacy(() -> window.flush(2));
                }
            });
        }
    }

    public void twoMutexes() {
        try (Mutexes mutexes = Mutexes.create(world, 3)) {
            inLockAll(() -> {
                try (Epoch _ = mutexes.lock(racy ? rank : 0)) {
                    window.putLong(rank, 2, 0);
                    window.flush(2);
                }
            });
        }
    }

    public void notifiedPut() {
        inLockAll(() -> {
            on(0, () -> window.putNotify(data, 1, 0, 0));
            on(1, () -> {
                unlessRacy(() -> window.awaitNotifications(0, 1));
                load(0);
            });
        });
    }

    public void tooFewNotifications() {
        inLockAll(() -> {
            on(0, () -> {
                window.putNotify(data, 1, 0, 0);
                window.putNotify(data, 1, 4, 0);
            });
            on(1, () -> {
                window.awaitNotifications(0, racy ? 1 : 2);
                load(4);
            });
        });
    }

    public void notificationOfEitherSender() {
        inLockAll(() -> {
            if (rank != 1) {
                window.putNotify(data, 1, 4L * rank, racy ? 0 : rank);
            }
            world.barrier();
            if (rank == 1) {
                window.awaitNotifications(0, 1);
                load(0);
            }
        });
    }

    public void notificationAfterOperations() {
        inLockAll(() -> {
            on(0, () -> {
                window.putLong(1, 1, 0);
                window.accumulateNotify(data, Op.SUM, 1, 4, 0);
                window.putLong(1, 1, 8);
            });
            on(1, () -> {
                window.awaitNotifications(0, 1);
                load(racy ? 8 : 0);
            });
        });
    }

    public void notifiedGet() {
        inLockAll(() -> {
            on(0, () -> window.getNotify(result, 1, 0, 0));
            on(2, () -> window.sendNotification(1, 1));
            on(1, () -> {
                window.awaitNotifications(racy ? 1 : 0, 1);
                store(0);
            });
        });
    }
}
