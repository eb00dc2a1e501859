package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;

/**
 * Tests resources that really run out. The class has its own ranks, so that no earlier test has left them spare memory.
 */
@Setup(name = "unused ranks", jvmOptions = "-Xmx200m")
@Tag("slow")
class ExhaustionTest {
    private static final long MIB = 1 << 20;

    @MpiTest
    @OnEveryTransport
    void moreThanTheMachineHasFailsOnAllRanks(Communicator world) throws IOException {
        long machine = Linux.bytes("/proc/meminfo", "MemTotal:") + Linux.bytes("/proc/meminfo", "SwapTotal:");
        for (long bytes : new long[] {2 * machine, 1L << 55, Long.MAX_VALUE}) {
            long mine = world.rank() == 1 ? bytes : 8;
            assertRefused(ErrorClass.NO_MEM, () -> Window.allocate(world, mine, BYTE), "rank 1", bytes + " bytes");
            assertRefused(ErrorClass.NO_MEM, () -> Window.allocateShared(world, mine, BYTE));
            assertRefused(ErrorClass.NO_MEM, () -> Window.allocMem(bytes, Arena.ofAuto()), bytes + " bytes");
        }
        CreationTest.assertStillWorks(world);
    }

    @MpiTest
    void windowsAreCreatedUntilOneRankRunsOutAndTheEarlierOnesStillWork(Communicator world) {
        List<Window> windows = new ArrayList<>();
        long old = world.rank() == 1 ? Linux.limit(Linux.RLIMIT_FSIZE, MIB) : 0;
        assertRefused(
                ErrorClass.NO_MEM,
                () -> {
                    while (windows.size() < 100) {
                        windows.add(Window.allocate(world, world.rank() == 1 ? 16 * MIB : 8, BYTE));
                    }
                },
                "rank 1",
                "memory");
        assertFalse(windows.isEmpty());
        for (Window window : windows) {
            window.fence();
            window.putLong(7, 1 - world.rank(), 0);
            window.fence();
            assertEquals(7, window.memory().get(JAVA_LONG, 0));
            window.free();
        }
        CreationTest.assertStillWorks(world);
        if (world.rank() == 1) {
            Linux.limit(Linux.RLIMIT_FSIZE, old);
        }
    }

    @MpiTest
    void aRankWithoutAddressSpaceForItsOwnMemoryOrItsPeersFailsAll(Communicator world) throws IOException {
        long room = Linux.bytes("/proc/self/status", "VmSize:") + 400 * MIB;
        long old = world.rank() == 1 ? Linux.limit(Linux.RLIMIT_AS, room) : 0;
        for (int owner = 0; owner < 2; owner++) {
            long bytes = world.rank() == owner ? 512 * MIB : 8;
            assertRefused(ErrorClass.NO_MEM, () -> Window.allocate(world, bytes, BYTE), "rank 1", "cannot map");
            CreationTest.assertStillWorks(world);
        }
        if (world.rank() == 1) {
            Linux.limit(Linux.RLIMIT_AS, old);
        }
    }

    @MpiTest
    void aWindowNeedsNoDescriptor(Communicator world) {
        // Loading classes needs descriptors, so the test loads them first.
        CreationTest.assertStillWorks(world);
        long old = Linux.limit(Linux.RLIMIT_NOFILE, 0);
        try {
            assertThrows(IOException.class, () -> Files.readString(Path.of("/proc/self/stat")));
            CreationTest.assertStillWorks(world);
        } finally {
            Linux.limit(Linux.RLIMIT_NOFILE, old);
        }
    }

    /** Containers give /dev/shm 64 MiB, and touching more of it is a SIGBUS. */
    @MpiTest
    @OnEveryTransport
    void aLargeWindowIsUsableAndTakesNothingFromDevShm(Communicator world) throws IOException {
        try (Window window = Window.allocate(world, world.rank() == 0 ? 256 * MIB : 0, BYTE)) {
            window.memory().fill((byte) 1);
            window.fence();
            assertEquals(0x01010101, window.getInt(0, 256 * MIB - 4));
            window.fence();
            assertFalse(Files.readString(Path.of("/proc/self/maps")).contains("/dev/shm"));
        }
    }
}
