package io.oriel.tests.mpi;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;
import java.util.concurrent.FutureTask;
import mpi.Info;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Runs whole jobs, to test what happens before Init, at Finalize and after it, and on a fatal error. */
class LifecycleTest {
    @Test
    void callsOutsideInitAndFinalizeSayWhatIsWrong() {
        Command.job(2, Program.class, "outside").run().assertClean();
    }

    @Test
    void finalizeWaitsForAllAndEndsLiveWindows() {
        Command.job(3, Program.class, "liveWindows").run().assertClean();
    }

    @Test
    void aFatalErrorShowsTheStackAndItsClassIsTheStatus() {
        CommandResult result = Command.job(2, Program.class, "fatal")
                .run()
                .assertFails(68, "Fatal error on rank 1", "RMA_RANGE", "at mpi.Win.put", "Program.fatal(");
        assertEquals("before\n", result.out());
    }

    @Test
    void callErrhandlerEndsTheJobWithItsCode() {
        Command.job(1, Program.class, "report").run().assertFails(MPI.ERR_OTHER, "code 16", "Program.main(");
    }

    @Test
    void abortEndsTheJobWithItsStatus() {
        Command.job(2, Program.class, "abort").run().assertStatus(42);
    }

    static final class Program {
        private Program() {}

        static void main(String[] arguments) throws Exception {
            switch (arguments[0]) {
                case "outside" -> outside(arguments);
                case "liveWindows" -> liveWindows(arguments);
                case "fatal" -> fatal(arguments);
                case "report" -> {
                    MPI.Init(arguments);
                    MPI.COMM_SELF.callErrhandler(MPI.ERR_OTHER);
                }
                default -> {
                    MPI.Init(arguments);
                    if (MPI.COMM_WORLD.getRank() == 1) {
                        MPI.COMM_WORLD.abort(42);
                    }
                    MPI.COMM_WORLD.barrier();
                }
            }
        }

        private static void outside(String[] arguments) throws Exception {
            IntBuffer early = MpiSuite.ints(7);
            assertFalse(MPI.isInitialized());
            assertEquals(3, MPI.getVersion().getVersion());
            assertEquals(1, MPI.getVersion().getSubVersion());
            assertContains(MPI.getLibVersion(), "Oriel");
            assertAllRefused("call MPI.Init first");

            assertEquals(MPI.THREAD_MULTIPLE, MPI.InitThread(arguments, MPI.THREAD_MULTIPLE));
            assertEquals(MPI.THREAD_MULTIPLE, MPI.queryThread());
            assertTrue(MPI.isThreadMain());
            var elsewhere = new FutureTask<>(MPI::isThreadMain);
            Thread.startVirtualThread(elsewhere);
            assertFalse(elsewhere.get());
            assertSame(MPI.ERRORS_ARE_FATAL, MPI.COMM_WORLD.getErrhandler());
            MpiSuite.assertFails(MPI.ERR_OTHER, "only once", () -> MPI.Init(arguments));
            double start = MPI.wtime();
            Thread.sleep(20);
            assertTrue(MPI.wtime() - start >= 0.02 - MPI.wtick());
            assertEquals(MPI.getProcessorName(), MPI.INFO_ENV.get("host"));
            assertEquals("2", MPI.INFO_ENV.get("maxprocs"));
            Win win = new Win(early, 1, 1, MPI.INFO_NULL, MPI.COMM_WORLD);
            win.lockAll(0);
            assertFalse(MPI.isFinalized());
            MPI.Finalize();

            assertTrue(MPI.isInitialized() && MPI.isFinalized());
            assertAllRefused("after MPI.Finalize");
            MpiSuite.assertFails(MPI.ERR_OTHER, "after MPI.Finalize", () -> MPI.Init(arguments));
            MpiSuite.assertFails(
                    MPI.ERR_OTHER, "after MPI.Finalize", () -> win.put(early, 1, MPI.INT, 0, 0, 1, MPI.INT));
            MpiSuite.assertFails(MPI.ERR_OTHER, "after MPI.Finalize", () -> win.flush(0));
            MpiSuite.assertFails(MPI.ERR_OTHER, "after MPI.Finalize", win::free);
            MpiSuite.assertHolds(early, 7);
            MpiSuite.assertHolds(MPI.newIntBuffer(1), 0);
        }

        private static void assertAllRefused(String why) {
            for (Executable call : List.<Executable>of(
                    MPI.COMM_WORLD::getRank,
                    MPI.COMM_SELF::barrier,
                    MPI::wtime,
                    MPI::Finalize,
                    Info::new,
                    MPI.INT::getSize,
                    MPI.GROUP_EMPTY::getSize,
                    MPI.REQUEST_NULL::waitFor,
                    () -> new Win(MPI.INFO_NULL, MPI.COMM_WORLD))) {
                MpiSuite.assertFails(MPI.ERR_OTHER, why, call);
            }
        }

        /** Rank 0 finalizes at once, holding a lock that the others need. */
        private static void liveWindows(String[] arguments) throws MPIException {
            assertSame(arguments, MPI.Init(arguments));
            int rank = MPI.COMM_WORLD.getRank();
            IntBuffer memory =
                    ByteBuffer.allocateDirect(4).order(ByteOrder.nativeOrder()).asIntBuffer();
            Win created = new Win(memory, 1, 1, MPI.INFO_NULL, MPI.COMM_WORLD);
            Win allocated = new Win(1, 1, MPI.INFO_NULL, MPI.COMM_WORLD, memory, Win.FLAVOR_PRIVATE);
            allocated.fence(0);
            if (rank == 0) {
                allocated.lock(MPI.LOCK_EXCLUSIVE, 0, 0);
            }
            MPI.COMM_WORLD.barrier();
            if (rank > 0) {
                for (Win win : List.of(allocated, created)) {
                    win.lock(MPI.LOCK_EXCLUSIVE, 0, 0);
                    win.accumulate(MpiSuite.ints(rank), 1, MPI.INT, 0, 0, 1, MPI.INT, MPI.SUM);
                    win.unlock(0);
                }
            }
            MPI.Finalize();
            MpiSuite.assertHolds(memory, rank == 0 ? 3 : 0);
        }

        private static void fatal(String[] arguments) throws MPIException {
            MPI.Init(arguments);
            MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
            IntBuffer memory = MPI.newIntBuffer(4);
            Win win = new Win(memory, 4, 1, MPI.INFO_NULL, MPI.COMM_WORLD);
            win.fence(0);
            if (MPI.COMM_WORLD.getRank() == 1) {
                System.out.println("before");
                win.put(memory, 1, MPI.INT, 0, 4, 1, MPI.INT);
                System.out.println("after");
            }
            win.fence(0);
        }
    }
}
