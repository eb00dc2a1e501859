package io.oriel.tests.check;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.oriel.Request;
import io.oriel.Team;
import io.oriel.WindowContext;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/** Uses of an operation's buffer before or after the operation is complete at its origin. */
final class BufferPrograms extends CorpusPrograms {
    public void getWithoutFlush() {
        inLockAll(() -> {
            window.get(result, 2, 0);
            unlessRacy(() -> window.flush(2));
            use(result[0]);
        });
    }

    public void getInAFenceEpoch() {
        inFence(() -> {
            window.get(result, 2, 0);
            unlessRacy(window::fence);
            use(result[3]);
        });
    }

    public void flushOfAnotherTarget() {
        inLockAll(() -> {
            window.get(result, 2, 0);
            window.flushLocal(racy ? 1 : 2);
            use(result[1]);
        });
    }

    public void flushOfAnotherContext() {
        inLockAll(() -> {
            try (WindowContext one = window.newContext();
                    WindowContext other = window.newContext()) {
                one.get(result, 2, 0);
                (racy ? other : one).flush(2);
                use(result[1]);
            }
        });
    }

    public void windowFlushesItsContexts() {
        inLockAll(() -> {
            try (WindowContext context = window.newContext()) {
                context.get(result, 2, 0);
                unlessRacy(window::flushLocalAll);
                use(result[1]);
            }
        });
    }

    public void originMayBeRead() {
        inFence(() -> {
            window.put(data, rank, 0);
            if (racy) {
                data[2] = 1;
            } else {
                use(data[2]);
            }
        });
    }

    public void otherElementsAreFree() {
        inFence(() -> {
            window.get(result, 1, 2, 2, 0);
            result[racy ? 2 : 3] = 1;
        });
    }

    public void holesOfADerivedTypeAreFree() {
        inFence(() -> {
            window.get(result, 1, Datatype.vector(2, 1, 2, Datatype.LONG), 2, 0, 2, Datatype.LONG);
            use(result[racy ? 2 : 1]);
        });
    }

    public void twoGetsIntoOneBuffer() {
        inFence(() -> {
            window.get(result, 1, 0);
            window.get(racy ? result : data, 2, 0);
        });
    }

    public void putOfAPendingResult() {
        inLockAll(() -> {
            window.get(result, 2, 0);
            unlessRacy(() -> window.flushLocal(2));
            window.put(result, rank, 8);
        });
    }

    public void requestOfAGet() {
        inLockAll(() -> {
            Request request = window.rget(result, 2, 0);
            unlessRacy(request::await);
            use(result[0]);
            request.await();
        });
    }

    public void anotherRequest() {
        inLockAll(() -> {
            Request first = window.rget(result, 2, 0);
            Request second = window.raccumulate(data, Op.SUM, 2, 8);
            (racy ? first : second).await();
            data[0] = 1;
            Request.awaitAll(first, second);
        });
    }

    public void resultOfAnAtomic() {
        inLockAll(() -> {
            window.fetchAndOp(data, result, Datatype.LONG, 2, 0, Op.SUM);
            unlessRacy(() -> window.flushLocal(2));
            use(result[0]);
        });
    }

    public void compareBuffer() {
        long[] compare = {0};
        inLockAll(() -> {
            window.compareAndSwap(data, compare, result, Datatype.LONG, 2, 0);
            unlessRacy(window::flushAll);
            compare[0]++;
        });
    }

    public void blockOfAGather() {
        inLockAll(() -> {
            window.gather(result, 2, new int[] {1, 2}, new long[2]);
            window.flush(1);
            use(result[racy ? 2 : 1]);
        });
    }

    public void originOfANotifiedPut() {
        inLockAll(() -> {
            window.putNotify(data, rank, 0, 0);
            unlessRacy(() -> window.flushLocal(rank));
            data[0] = 1;
        });
    }

    public void getBeforeComplete() {
        window.post(window.group());
        window.start(window.group());
        window.get(result, 2, 0);
        if (racy) {
            use(result[0]);
        }
        window.complete();
        use(result[0]);
        window.await();
    }

    public void directBuffer() {
        ByteBuffer buffer = ByteBuffer.allocateDirect(32);
        inFence(() -> {
            window.get(buffer.slice(8, 8), 2, 0);
            use(buffer.asIntBuffer().get(racy ? 3 : 4));
        });
    }

    public void relativeAccess() {
        ByteBuffer buffer = ByteBuffer.allocateDirect(32);
        inFence(() -> {
            window.put(buffer.slice(0, 8), rank, 0);
            buffer.position(racy ? 7 : 8).putShort((short) 1);
        });
    }

    public void wrappedArray() {
        inFence(() -> {
            window.get(LongBuffer.wrap(result).slice(2, 2), 2, 0);
            use(result[racy ? 2 : 1]);
        });
    }

    public void confinedSegment() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment segment = arena.allocate(16, 8);
            inLockAll(() -> {
                window.get(segment, 2, 0);
                unlessRacy(window::flushAll);
                use(segment.get(JAVA_INT, 12));
            });
        }
    }

    public void arraycopy() {
        inFence(() -> {
            window.get(result, 0, 2, 2, 0);
            System.arraycopy(result, racy ? 1 : 2, data, 0, 2);
        });
    }

    public void arraysFill() {
        inFence(() -> {
            window.put(data, 0, 2, rank, 0);
            Arrays.fill(data, racy ? 1 : 2, 4, 5L);
        });
    }

    public void arraysToString() {
        inFence(() -> {
            window.get(result, 2, 0);
            use(Arrays.toString(racy ? result : data));
        });
    }

    public void arrayClone() {
        inFence(() -> {
            window.get(result, 2, 0);
            use((racy ? result : data).clone());
        });
    }

    public void bulkGetOfABuffer() {
        inFence(() -> {
            window.put(data, 2, 2, rank, 0);
            LongBuffer.allocate(4).get(data, 0, racy ? 3 : 2);
        });
    }

    public void sendOfAPendingResult() {
        inLockAll(() -> {
            window.get(result, 2, 0);
            unlessRacy(window::flushAll);
            world.send(result, 4, Datatype.LONG, Team.PROC_NULL, 0);
        });
    }

    public void reductionOfAPendingResult() {
        inLockAll(() -> {
            window.get(result, 2, 0);
            unlessRacy(window::flushAll);
            world.allReduce(result, data, 4, Datatype.LONG, Op.SUM);
        });
    }

    public void anotherThread() {
        inLockAll(() -> {
            window.get(result, 2, 0);
            unlessRacy(window::flushAll);
            CompletableFuture.runAsync(() -> use(result[0]), Thread::startVirtualThread)
                    .join();
        });
    }
}
