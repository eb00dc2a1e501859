package io.oriel.faults;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import io.oriel.command.CommandResult;
import io.oriel.command.ParallelTests;
import io.oriel.command.RunningCommand;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** One rank runs out of descriptors, before the fabric has made any connection, and then out of memory. */
@Tag("slow")
class FabricExhaustionTest {
    private static final int MIB = 1 << 20;

    static final class Program {
        static void main() throws IOException, InterruptedException {
            try (Job job = Job.join()) {
                Communicator world = job.world();
                boolean poor = world.rank() == Fault.VICTIM;
                List<FileInputStream> hoard = new ArrayList<>();
                if (poor) {
                    String self = "--pid=" + ProcessHandle.current().pid();
                    new ProcessBuilder("prlimit", self, "--nofile=256", "--fsize=" + 100 * MIB)
                            .start()
                            .waitFor();
                    TestHandshake.readyOnceIn("allReduce");
                    takeAll(hoard);
                } else {
                    TestHandshake.ready();
                    TestHandshake.awaitCue();
                }
                tryWindow(world, 8);
                for (FileInputStream file : hoard) {
                    file.close();
                }
                tryWindow(world, poor ? 200 * MIB : 8);
                try (Window window = Window.allocate(world, 1, LONG)) {
                    window.fence();
                    for (int rank = 0; rank < world.size(); rank++) {
                        window.fetchAndOp(1L, Op.SUM, rank, 0);
                    }
                    window.fence();
                    System.out.println("counted " + window.memory().get(JAVA_LONG, 0));
                }
            }
        }

        private static void takeAll(List<FileInputStream> hoard) {
            try {
                while (true) {
                    hoard.add(new FileInputStream("/dev/null"));
                }
            } catch (FileNotFoundException _) {
                // No descriptor is left.
            }
        }

        private static void tryWindow(Communicator world, long bytes) {
            try {
                Window.allocate(world, bytes, BYTE).free();
            } catch (OrielException e) {
                System.out.println(e.errorClass() + " " + e.reason());
            }
        }
    }

    @TestFactory
    List<DynamicTest> theWindowFailsOnAllRanksAndTheJobGoesOn() {
        Map<String, ParallelTests.Trial> trials = new LinkedHashMap<>();
        for (NetworkSetup transport :
                List.of(NetworkSetup.OFI, NetworkSetup.UCX, NetworkSetup.TWO_HOSTS, NetworkSetup.TWO_HOSTS_UCX)) {
            trials.put(transport.name(), () -> exhaust(transport));
        }
        return ParallelTests.run(trials.size(), trials);
    }

    private static void exhaust(NetworkSetup transport) throws IOException {
        try (var cluster = new ClusterFixture(transport);
                RunningCommand job = cluster.start(LauncherKind.HYDRA, transport, Program.class)) {
            ClusterFixture.awaitReady(job, LauncherKind.RANKS);
            cluster.cue();
            CommandResult result = job.await().assertStatus(0);
            for (String line :
                    List.of("NO_MEM .*rank 2.* free descriptors.*", "NO_MEM .*rank 2.* memory file.*", "counted 3")) {
                assertEquals(
                        LauncherKind.RANKS,
                        result.out()
                                .lines()
                                .filter(printed -> printed.matches(line))
                                .count(),
                        result::toString);
            }
        }
    }
}
