package io.oriel.tests.window;

import static org.junit.jupiter.api.Assertions.fail;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;

/** Runs a test's body in several threads of one rank. */
public final class Threads {
    private Threads() {}

    /** Returns once the body has ended in each thread, to which it passes that thread's number. */
    public static void run(Thread.Builder builder, int count, IntConsumer body) {
        CyclicBarrier start = new CyclicBarrier(count);
        List<FutureTask<Integer>> tasks = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            tasks.add(new FutureTask<>(() -> {
                start.await();
                body.accept(number);
                return number;
            }));
            builder.start(tasks.getLast());
        }
        tasks.forEach(Threads::join);
    }

    static void run(int count, IntConsumer body) {
        run(Thread.ofPlatform().daemon(), count, body);
    }

    /** Starts a call that will block, and returns once it has waited so long that it sleeps. */
    static FutureTask<Boolean> startBlocked(Runnable call) {
        FutureTask<Boolean> task = new FutureTask<>(call, true);
        Thread thread = Thread.ofPlatform().daemon().start(task);
        while (thread.getState() != Thread.State.TIMED_WAITING) {
            if (task.isDone()) {
                join(task);
                fail("the call did not block");
            }
            sleep(1);
        }
        return task;
    }

    static void join(FutureTask<?> task) {
        try {
            task.get();
        } catch (Exception e) {
            throw new AssertionError("in another thread: " + e, e);
        }
    }

    /** Gives other ranks time to go wrong. No test needs the time to be enough in order to pass. */
    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
