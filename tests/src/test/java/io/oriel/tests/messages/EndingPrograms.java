package io.oriel.tests.messages;

import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.tests.messages.MessageAssertions.assertFails;
import static io.oriel.tests.messages.MessageAssertions.next;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.error.ErrorClass;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;

/** Programs of two or more ranks that end in different ways. The one argument names which. */
enum EndingPrograms {
    THROW_WHILE_OTHERS_WAIT,
    THROW_IN_ANOTHER_THREAD_AFTER_CLOSE,
    ABORT,
    EXIT_WITHOUT_CLOSE,
    LEAVE_EARLY,
    ABANDON_REQUESTS,
    LEAVE_WITH_A_BACKLOG,
    CALL_AFTER_CLOSE,
    CLOSE_IN_A_HOOK;

    public static void main(String[] arguments) throws InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler((_, failure) -> System.err.println("earlier handler: " + failure));
        Job job = Job.join();
        EndingPrograms ending = valueOf(arguments[0]);
        if (ending == CLOSE_IN_A_HOOK) {
            Runtime.getRuntime().addShutdownHook(new Thread(job::close));
            return;
        }
        try (job) {
            ending.run(job, job.world());
        }
    }

    private void run(Job job, Communicator world) throws InterruptedException {
        if (this == ABANDON_REQUESTS) {
            world.startReceive(new int[1], ANY_SOURCE, 1);
            for (int i = 0; i < 10_000; i++) {
                world.startSend(new int[i % 100 == 0 ? 10_000 : 1], next(world), 0);
            }
        } else if (this == LEAVE_WITH_A_BACKLOG) {
            leaveWithABacklog(world);
        } else if (this == CALL_AFTER_CLOSE) {
            job.close();
            assertFails(ErrorClass.OTHER, "barrier: the job is closed", world::barrier);
            assertFails(ErrorClass.OTHER, "send: the job is closed", () -> world.send(new int[1], 0, 0));
            assertFails(ErrorClass.OTHER, "world: the job is closed", job::world);
        } else if (world.rank() != 1) {
            world.barrier();
        } else {
            misbehave(job);
        }
    }

    private static void leaveWithABacklog(Communicator world) throws InterruptedException {
        int messages = 2000;
        if (world.rank() == 0) {
            for (int i = 0; i < messages; i++) {
                world.startSend(new int[] {i}, 1, 0);
            }
        } else if (world.rank() == 1) {
            Thread.sleep(500);
            int[] room = new int[1];
            for (int i = 0; i < messages; i++) {
                world.receive(room, 0, 0);
                assertEquals(i, room[0]);
            }
        }
    }

    private void misbehave(Job job) throws InterruptedException {
        switch (this) {
            case THROW_WHILE_OTHERS_WAIT -> throw new IllegalStateException("the real cause");
            case THROW_IN_ANOTHER_THREAD_AFTER_CLOSE -> {
                job.close();
                Thread.ofPlatform()
                        .name("worker")
                        .start(() -> {
                            throw new IllegalStateException("the real cause");
                        })
                        .join();
            }
            case ABORT -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.err.println("hook ran")));
                job.abort(42);
            }
            case EXIT_WITHOUT_CLOSE -> System.exit(0);
            default -> {}
        }
    }
}
