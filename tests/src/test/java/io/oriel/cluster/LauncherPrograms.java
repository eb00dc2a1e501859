package io.oriel.cluster;

import io.oriel.Window;
import io.oriel.config.Config;
import io.oriel.datatype.Datatype;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.runtime.bootstrap.Bootstrap;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The ranks of this package's launcher tests. The first argument chooses what they do. */
final class LauncherPrograms {
    static final int STATUS = 7;

    private LauncherPrograms() {}

    static void main(String[] arguments) throws InterruptedException {
        switch (arguments[0]) {
            case "ring" -> ring();
            case "gather" -> gather(Bootstrap.connect(Config.fromEnvironment()), 6);
            case "gather-short" -> gather(Bootstrap.connect(Config.fromEnvironment()), 4);
            case "throw" -> throwInsideJob();
            default -> idle(arguments[0], Bootstrap.connect(Config.fromEnvironment()));
        }
    }

    /** Each rank puts its number into the next one's window. */
    private static void ring() {
        try (Job job = Job.join();
                Window window = Window.allocate(job.world(), 1, Datatype.LONG)) {
            Communicator world = job.world();
            window.fence();
            window.putLong(100L + world.rank(), (world.rank() + 1) % world.size(), 0);
            window.fence();
            long received = window.getLong(world.rank(), 0);
            window.fence();
            System.out.println(world.rank() + " of " + world.size() + " on " + job.nodeName() + " got " + received);
        }
    }

    private static void gather(Bootstrap launcher, int rounds) {
        for (int round = 0; round < rounds; round++) {
            byte[][] all = launcher.allGather(contribution(launcher.rank(), round));
            for (int rank = 0; rank < launcher.size(); rank++) {
                if (!Arrays.equals(contribution(rank, round), all[rank])) {
                    throw new AssertionError("wrong bytes from rank " + rank + " in round " + round);
                }
            }
        }
        launcher.finish();
        System.out.println("gathered");
    }

    /** Returns a rank's bytes for one round. They are empty in the first round, and about 100 KB in the sixth. */
    private static byte[] contribution(int rank, int round) {
        byte[] bytes = new byte[rank + (int) Math.pow(10, round) - 1];
        new SplittableRandom(rank + 100L * round).nextBytes(bytes);
        return bytes;
    }

    private static void throwInsideJob() throws InterruptedException {
        Job job = Job.join();
        job.world().barrier();
        if (job.world().rank() == 1) {
            throw new IllegalStateException("rank 1 gives up");
        }
        Thread.sleep(Duration.ofMinutes(5));
    }

    /** The ranks start no engine, so none notices that another has ended. Only the launcher can stop the job. */
    private static void idle(String fate, Bootstrap launcher) throws InterruptedException {
        launcher.allGather(new byte[0]);
        System.out.println("idle");
        if (launcher.rank() == 1 && fate.equals("die")) {
            Runtime.getRuntime().halt(STATUS);
        } else if (launcher.rank() == 1 && fate.equals("abort")) {
            Thread.ofPlatform().daemon().start(() -> launcher.allGather(new byte[0]));
            Thread.sleep(100);
            launcher.abort(STATUS);
        }
        Thread.sleep(Duration.ofMinutes(5));
    }
}
