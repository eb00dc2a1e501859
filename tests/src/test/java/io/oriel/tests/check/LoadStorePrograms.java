package io.oriel.tests.check;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import java.lang.foreign.MemorySegment;
import java.nio.LongBuffer;

/** Loads and stores of a window's memory against operations. */
final class LoadStorePrograms extends CorpusPrograms {
    public void loadAgainstPut() {
        inFence(() -> {
            on(0, () -> window.put(data, 1, 0));
            on(1, () -> load(racy ? 3 : 4));
        });
    }

    public void storeAgainstGet() {
        inFence(() -> {
            on(0, () -> window.get(result, 1, 0));
            on(1, racy ? () -> store(0) : () -> load(0));
        });
    }

    public void loadAgainstAccumulate() {
        inFence(() -> {
            on(0, () -> window.accumulate(1L, Op.SUM, 1, 0));
            unlessRacy(window::fence);
            on(1, () -> load(0));
        });
    }

    public void initialisationWithoutBarrier() {
        memory.fill((byte) 1);
        unlessRacy(world::barrier);
        inLockAll(() -> window.getLong((rank + 1) % 3, 0));
    }

    public void putToOwnWindow() {
        inLockAll(() -> {
            window.putLong(1, rank, 0);
            unlessRacy(() -> window.flush(rank));
            load(0);
        });
    }

    public void loopOfLoads() {
        inFence(() -> {
            on(0, () -> window.putLong(1, 1, 40));
            for (int i = 0; i < (racy ? 41 : 40); i++) {
                load(i);
            }
        });
    }

    public void bufferViewOfTheWindow() {
        LongBuffer view = memory.asByteBuffer().asLongBuffer();
        inFence(() -> {
            on(0, () -> window.getLong(1, 9));
            view.put(racy ? 9 : 8, 1);
        });
    }

    public void copyOutOfTheWindow() {
        inFence(() -> {
            on(0, () -> window.putLong(1, 1, 4));
            MemorySegment.copy(memory, JAVA_LONG, racy ? 8 : 0, result, 0, 4);
        });
    }

    public void copyIntoTheWindow() {
        inFence(() -> {
            on(0, () -> window.getLong(1, 4));
            memory.asSlice(racy ? 8 : 0).copyFrom(MemorySegment.ofArray(data));
        });
    }

    public void toArray() {
        inFence(() -> {
            on(0, () -> window.putLong(1, 1, 63));
            unlessRacy(window::fence);
            use(memory.toArray(JAVA_LONG));
        });
    }

    public void bulkPutIntoAView() {
        inFence(() -> {
            on(0, () -> window.getLong(1, 4));
            memory.asByteBuffer().asLongBuffer().put(racy ? 1 : 0, data);
        });
    }

    public void originInTheWindow() {
        inFence(() -> window.put(memory.asSlice(0, 16), (rank + 1) % 3, racy ? 1 : 2));
    }

    public void resultInTheWindow() {
        inFence(() -> window.get(memory.asSlice(0, 16), (rank + 1) % 3, racy ? 1 : 2));
    }

    public void receiveIntoTheWindow() {
        inFence(() -> {
            on(2, () -> window.getLong(1, racy ? 3 : 4));
            on(0, () -> world.send(data, 4, Datatype.LONG, 1, 0));
            on(1, () -> world.receive(memory, 8, Datatype.LONG, 0, 0));
        });
    }

    public void sharedMemory() {
        try (Window shared = Window.allocateShared(world, 1, Datatype.LONG);
                Epoch _ = shared.lockAll()) {
            shared.memory().set(JAVA_LONG, 0, 1);
            shared.sync();
            unlessRacy(world::barrier);
            shared.sync();
            use(shared.sharedMemory((rank + 1) % 3).get(JAVA_LONG, 0));
        }
    }
}
