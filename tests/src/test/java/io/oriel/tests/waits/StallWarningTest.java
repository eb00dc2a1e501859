package io.oriel.tests.waits;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Tag;

/** Rank 0 waits for something that rank 1 withholds until rank 0 has logged the wait, and for two ticks more. */
@Setup(name = "sm", environment = "ORIEL_WAIT_WARNING= 100 MS")
@Setup(
        name = "ofi",
        environment = {"ORIEL_WAIT_WARNING=0.1", "ORIEL_TRANSPORT=ofi"})
@Tag("slow")
class StallWarningTest {
    private static final int LOGGED = 1;

    @MpiTest(ranks = 2)
    void aFenceNamesItsWindowAndPeer(Communicator world) throws InterruptedException {
        String line = logOf(world, "fence", _ -> {}, window -> window.fence(), Window::fence);
        assertMentions(
                line, "rank 0, window \"two?lines\", fence at ", "StallWarningTest.java", "0.1 s for rank 1 to make");
    }

    @MpiTest(ranks = 2)
    void aLockNamesItsHolder(Communicator world) throws InterruptedException {
        String line = logOf(
                world,
                "lock",
                window -> hold(window, LockType.SHARED),
                window -> window.lock(LockType.EXCLUSIVE, 0).close(),
                window -> window.unlock(0));
        assertMentions(line, "for an exclusive lock on rank 0 while rank 1 holds a shared lock,");
    }

    @MpiTest(ranks = 2)
    void lockAllNamesTheHolderOfAnExclusiveLock(Communicator world) throws InterruptedException {
        String line = logOf(
                world,
                "lockAll",
                window -> hold(window, LockType.EXCLUSIVE),
                window -> window.lockAll().close(),
                window -> window.unlock(0));
        assertMentions(line, "for lockAll while rank 1 holds an exclusive lock,");
    }

    @MpiTest(ranks = 2)
    void anExclusiveLockNamesTheHolderOfLockAll(Communicator world) throws InterruptedException {
        String line = logOf(
                world,
                "lock",
                window -> {
                    window.lockAll();
                    window.flushAll();
                },
                window -> window.lock(LockType.EXCLUSIVE, 1).close(),
                Window::unlockAll);
        assertMentions(line, "for an exclusive lock while rank 1 holds lockAll,");
    }

    private static void hold(Window window, LockType type) {
        window.lock(type, 0);
        window.flush(0);
    }

    /** Returns, on rank 0, the one warning about the call. On a loaded machine, other calls may be logged too. */
    private static String logOf(
            Communicator world, String call, Consumer<Window> withhold, Consumer<Window> wait, Consumer<Window> release)
            throws InterruptedException {
        try (Window window = Window.allocate(world, 1, Datatype.LONG)) {
            window.setName("two\nlines");
            if (world.rank() == 1) {
                withhold.accept(window);
                world.barrier();
                world.receive(new int[1], 0, LOGGED);
                Thread.sleep(300);
                release.accept(window);
                return null;
            }
            world.barrier();
            BlockingQueue<String> lines = new LinkedBlockingQueue<>();
            Logger logger = Logger.getLogger("io.oriel");
            Handler handler = onRecord(line -> {
                if (line.contains(", " + call + " at ")
                        && !line.matches(".* to (answer|finish).*")
                        && lines.add(line)) {
                    Thread.ofPlatform().start(() -> world.send(new int[1], 1, LOGGED));
                }
            });
            logger.addHandler(handler);
            wait.accept(window);
            logger.removeHandler(handler);
            assertEquals(1, lines.size(), lines.toString());
            return lines.take();
        }
    }

    private static Handler onRecord(Consumer<String> action) {
        return new Handler() {
            @Override
            public void publish(LogRecord entry) {
                action.accept(entry.getMessage());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
    }

    private static void assertMentions(String line, String... parts) {
        for (String part : line == null ? new String[0] : parts) {
            assertTrue(line.contains(part), line);
        }
    }
}
