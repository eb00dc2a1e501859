package io.oriel.faults;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.Window;
import io.oriel.command.Result;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One rank runs out of memory or descriptors. The setups are this class's own, since the limits stay. */
@Setup(name = "ofi, limited", environment = "ORIEL_TRANSPORT=ofi")
@Setup(
        name = "ucx, limited",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"})
@Setup(name = "two hosts, limited", hosts = 2, environment = "ORIEL_TRANSPORT=auto")
class FabricExhaustionTest {
    private static final long MIB = 1 << 20;

    @MpiTest(ranks = 3)
    void aWindowWithoutMemoryOnOneRankFailsOnAll(Communicator world) throws IOException, InterruptedException {
        limitRankOne(world, "--fsize=" + 100 * MIB);
        long bytes = world.rank() == 1 ? 200 * MIB : 8;
        OrielException refusal = assertThrows(OrielException.class, () -> Window.allocate(world, bytes, BYTE));
        assertEquals(ErrorClass.NO_MEM, refusal.errorClass());
        Result.assertContains(refusal.getMessage(), "rank 1");
        assertWindowsWork(world);
    }

    @MpiTest(ranks = 3)
    void aWindowAmongConnectedRanksNeedsNoDescriptor(Communicator world) throws IOException, InterruptedException {
        // Loading classes does.
        assertWindowsWork(world);
        limitRankOne(world, "--nofile=256");
        List<FileInputStream> hoard = new ArrayList<>();
        try {
            if (world.rank() == 1) {
                assertThrows(FileNotFoundException.class, () -> {
                    while (true) {
                        hoard.add(new FileInputStream("/dev/null"));
                    }
                });
            }
            assertWindowsWork(world);
        } finally {
            for (FileInputStream file : hoard) {
                file.close();
            }
        }
    }

    private static void limitRankOne(Communicator world, String limit) throws IOException, InterruptedException {
        if (world.rank() == 1) {
            String self = "--pid=" + ProcessHandle.current().pid();
            assertEquals(0, new ProcessBuilder("prlimit", self, limit).start().waitFor());
        }
    }

    private static void assertWindowsWork(Communicator world) {
        Window window = Window.allocate(world, 1, LONG);
        window.fence();
        for (int rank = 0; rank < world.size(); rank++) {
            window.fetchAndOp(1L, Op.SUM, rank, 0);
        }
        window.fence();
        assertEquals(world.size(), window.memory().get(JAVA_LONG, 0));
        window.free();
    }
}
