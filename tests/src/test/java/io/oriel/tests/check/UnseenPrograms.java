package io.oriel.tests.check;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import java.util.stream.LongStream;

/** Races that the manual says the checker cannot see. */
final class UnseenPrograms extends CorpusPrograms {
    public void accessThroughAVarHandle() {
        inFence(() -> {
            on(0, () -> window.putLong(1, 1, 0));
            JAVA_LONG.varHandle().set(memory, racy ? 0L : 8L, 1L);
        });
    }

    public void accessInsideTheJdk() {
        inFence(() -> {
            window.get(result, 2, 0);
            use(LongStream.of(racy ? result : data).sum());
        });
    }

    public void twoWindowsOnTheSameMemory() {
        try (Window other = Window.create(world, memory, Datatype.LONG)) {
            other.fence();
            inFence(() -> {
                on(0, () -> window.putLong(1, 2, 0));
                on(1, () -> other.putLong(1, 2, racy ? 0 : 1));
            });
            other.fence();
        }
    }
}
