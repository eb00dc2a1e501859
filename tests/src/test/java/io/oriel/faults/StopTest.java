package io.oriel.faults;

import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.faults.Fault.VICTIM;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.command.CommandResult;
import io.oriel.command.ParallelTests;
import io.oriel.command.RunningCommand;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** A rank is stopped, as in a long garbage collection, for five times the link time-out. */
@Tag("slow")
class StopTest {
    private static final Duration STOP = Duration.ofSeconds(20);
    private static final int RUN = 1 << 20;

    private static final Map<NetworkSetup, LauncherKind> SELECTION = Map.of(
            NetworkSetup.SM, LauncherKind.ORIEL_RUN,
            NetworkSetup.OFI, LauncherKind.SRUN_PMI2,
            NetworkSetup.UCX, LauncherKind.SRUN_PMIX,
            NetworkSetup.TWO_HOSTS, LauncherKind.MPIRUN,
            NetworkSetup.TWO_HOSTS_UCX, LauncherKind.HYDRA);

    /**
     * While the victim is stopped, rank 0 waits in the close of a created window, and rank 1 waits for a message from
     * any rank. Other threads of both ranks have transfers in flight to the victim, and wait for a lock that the victim
     * holds.
     */
    static final class Program {
        static void main() throws InterruptedException {
            try (Job job = Job.join();
                    Window counter = Window.allocate(job.world(), 1, LONG);
                    Window run = Window.allocate(job.world(), 2 * RUN, LONG)) {
                Communicator world = job.world();
                int rank = world.rank();
                List<Thread> workers;
                long seen;
                try (Arena arena = Arena.ofShared()) {
                    MemorySegment own = arena.allocate(JAVA_LONG);
                    try (Window created = Window.create(world, own, LONG)) {
                        if (rank == VICTIM) {
                            counter.lock(LockType.EXCLUSIVE, 0);
                            counter.fetchAndOp(10L, Op.SUM, 0, 0);
                        }
                        world.barrier();
                        TestHandshake.ready();
                        TestHandshake.awaitCue();
                        workers = rank == VICTIM ? List.of() : startWorkers(counter, run);
                        if (rank == VICTIM) {
                            counter.unlock(0);
                            try (Epoch _ = created.lock(LockType.SHARED, 0)) {
                                created.putLong(42, 0, 0);
                            }
                            world.send(new int[1], 1, 0);
                        } else if (rank == 1) {
                            world.receive(new int[1], Communicator.ANY_SOURCE, 0);
                        }
                    }
                    seen = own.get(JAVA_LONG, 0);
                }
                for (Thread worker : workers) {
                    worker.join();
                }
                world.barrier();
                System.out.println("rank " + rank + " has " + seen + " " + sum(counter) + " " + sum(run));
            }
        }

        private static List<Thread> startWorkers(Window counter, Window run) {
            long[] ones = new long[RUN];
            Arrays.fill(ones, 1);
            return List.of(
                    Thread.ofPlatform().start(() -> {
                        try (Epoch _ = counter.lock(LockType.EXCLUSIVE, 0)) {
                            counter.putLong(counter.getLong(0, 0) + 1, 0, 0);
                        }
                    }),
                    Thread.ofPlatform().start(() -> {
                        run.lockAll(Assertion.NO_CHECK);
                        run.put(ones, VICTIM, run.group().rank() * (long) RUN);
                        run.flush(VICTIM);
                        run.fetchAndOp(1L, Op.SUM, VICTIM, run.group().rank() * (long) RUN);
                        run.unlockAll();
                    }));
        }

        private static long sum(Window window) {
            return Arrays.stream(window.memory().toArray(JAVA_LONG)).sum();
        }
    }

    @TestFactory
    List<DynamicTest> isNoDeathAndTheResultIsRight() {
        Map<String, ParallelTests.Trial> trials = new LinkedHashMap<>();
        for (NetworkSetup transport : NetworkSetup.values()) {
            for (LauncherKind launcher : LauncherKind.values()) {
                if (LauncherKind.WHOLE_MATRIX ? launcher.canRun(transport) : launcher == SELECTION.get(transport)) {
                    trials.put(transport + " under " + launcher, () -> stop(transport, launcher));
                }
            }
        }
        return ParallelTests.run(2 * SELECTION.size(), trials);
    }

    private static void stop(NetworkSetup transport, LauncherKind launcher) throws IOException, InterruptedException {
        try (var cluster = new ClusterFixture(transport);
                RunningCommand job = cluster.start(launcher, transport, Program.class)) {
            long victim = ClusterFixture.awaitReady(job, LauncherKind.RANKS).get(VICTIM);
            cluster.stop(job, victim);
            cluster.cue();
            Thread.sleep(STOP);
            cluster.signal("CONT", victim);
            CommandResult result = job.await().assertStatus(0);
            assertEquals(
                    List.of("rank 0 has 42 12 0", "rank 1 has 0 0 0", "rank 2 has 0 0 " + (2 * RUN + 2)),
                    result.sortedLines().stream()
                            .filter(line -> line.startsWith("rank"))
                            .toList(),
                    result::toString);
            cluster.awaitNothingLeft(job, "");
        }
    }
}
