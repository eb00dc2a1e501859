package io.oriel.faults;

import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.LONG;

import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.config.Config;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.runtime.bootstrap.Bootstrap;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * The faults of a job, and the program that runs while one happens. The program's argument names the fault. Rank 2 is
 * the victim. Rank 1 is busy outside Oriel. The other ranks wait for the victim. When that wait throws, they print the
 * error and exit normally.
 */
enum Fault {
    KILLED_HOLDING_A_LOCK,
    KILLED_IN_A_FENCE,
    KILLED_IN_AN_ACCUMULATE,
    KILLED_WHILE_JOINING,
    EXITS_WITHOUT_CLOSING,
    LAUNCHER_KILLED;

    static final int VICTIM = 2;
    static final int BYSTANDER = 1;
    private static final int RUN = 1 << 17;

    static void main(String[] arguments) {
        Fault fault = valueOf(arguments[0]);
        int rank = TestHandshake.rank();
        if (fault == KILLED_WHILE_JOINING) {
            Engine.start(new Stalling(Bootstrap.connect(Config.fromEnvironment())));
            throw new AssertionError("joined without the victim");
        }
        try (Job job = Job.join()) {
            try {
                fault.run(job.world());
            } catch (OrielException e) {
                System.out.println("caught on " + rank + ": " + e.errorClass() + " " + e.reason());
            }
        }
    }

    private void run(Communicator world) {
        Window reals = Window.allocate(world, RUN, DOUBLE);
        Window counts = Window.allocate(world, 1, LONG);
        boolean victim = world.rank() == VICTIM;
        if (victim && this == KILLED_HOLDING_A_LOCK) {
            counts.lock(LockType.EXCLUSIVE, 0);
            counts.fetchAndOp(1L, Op.SUM, 0, 0);
        }
        world.barrier();
        if (world.rank() == BYSTANDER) {
            TestHandshake.ready();
            stayAway(this == EXITS_WITHOUT_CLOSING);
        } else if (this == KILLED_IN_AN_ACCUMULATE) {
            accumulateForEver(reals, counts);
        } else if (this == KILLED_IN_A_FENCE || !victim) {
            String call = this == KILLED_HOLDING_A_LOCK ? "lock" : "fence";
            TestHandshake.readyOnceIn(call);
            if (this == KILLED_HOLDING_A_LOCK) {
                counts.lock(LockType.EXCLUSIVE, 0);
                counts.fetchAndOp(1L, Op.SUM, 0, 0);
            } else {
                counts.fence();
            }
        } else {
            TestHandshake.ready();
            if (this == EXITS_WITHOUT_CLOSING) {
                TestHandshake.awaitCue();
                System.exit(0);
            }
            stayAway(false);
        }
    }

    /** The bulk accumulates take the target's accumulate lock, and the single-element ones use the fabric's atomics. */
    private static void accumulateForEver(Window reals, Window counts) {
        double[] ones = new double[RUN];
        Arrays.fill(ones, 1);
        reals.lockAll();
        counts.lockAll();
        for (long round = 0; ; round++) {
            for (int target : new int[] {0, VICTIM}) {
                reals.accumulate(ones, Op.SUM, target, 0);
                counts.fetchAndOp(1L, Op.SUM, target, 0);
            }
            if (round == 1) {
                TestHandshake.ready();
            }
        }
    }

    private static void stayAway(boolean computing) {
        while (true) {
            if (computing) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(Duration.ofMinutes(1).toNanos());
            }
        }
    }

    /** Blocks the victim once all ranks have opened their transports and are waiting for its address. */
    private static final class Stalling implements Host {
        private final Host launcher;
        private int rounds;

        Stalling(Host launcher) {
            this.launcher = launcher;
        }

        @Override
        public int rank() {
            return launcher.rank();
        }

        @Override
        public int size() {
            return launcher.size();
        }

        @Override
        public byte[][] allGather(byte[] mine) {
            if (++rounds == 2) {
                TestHandshake.ready();
                if (rank() == VICTIM) {
                    stayAway(false);
                }
            }
            return launcher.allGather(mine);
        }

        @Override
        public void abort(int status) {
            launcher.abort(status);
        }
    }
}
