package io.oriel.tests.check;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.util.List;
import mpi.MPI;
import mpi.MPIException;

/** Checks what the reports of races and mismatched collectives say. */
class ReportTextTest {
    @MpiTest(ranks = 3, transports = "sm", check = true)
    void aRaceNamesBothAccessesItsBytesAndItsCureOnce(Communicator world) {
        try (Window window = Window.allocate(world, 1024, Datatype.LONG)) {
            window.setName("ha\nlo");
            int line = new Throwable().getStackTrace()[0].getLineNumber();
            for (int round = 0; round < 3; round++) {
                window.lockAll();
                window.put(new long[world.rank() == 0 ? 500 : 0], 1, 100);
                window.flushLocalAll();
                world.barrier();
                window.memory().asSlice(0, 4000).fill((byte) 0);
                world.barrier();
                window.unlockAll();
                world.barrier();
            }
            String findings = CheckedJob.takeFindings(world);
            String method = getClass().getName() + ".aRaceNamesBothAccessesItsBytesAndItsCureOnce(ReportTextTest.java:";
            if (findings != null) {
                assertEquals(
                        List.of(
                                "data race on window \"ha?lo\", in bytes 800 to 3999 of rank 1",
                                "  rank 0: put at " + method + (line + 3) + "), which writes",
                                "  rank 1: bulk fill at " + method + (line + 6) + "), which writes",
                                "  cure: rank 0 must complete its access before it synchronises with rank 1, with flush or unlock. A local flush or a request does not complete it at its target."),
                        findings.lines().toList());
            }
        }
    }

    @MpiTest(ranks = 3, transports = "sm", check = true)
    void aBufferRaceNamesTheCallThatCompletesIt(Communicator world) {
        try (Window window = Window.allocate(world, 8, Datatype.INT);
                Epoch _ = window.lockAll()) {
            int[] result = new int[8];
            window.get(result, 2, 0);
            result[3]++;
        }
        expect(
                world,
                "data race on the result buffer of an operation on the window from allocate at ",
                "in bytes 12 to 15 of an array of int",
                "flushLocal(2)");
    }

    @MpiTest(ranks = 3, transports = "sm", check = true)
    void collectivesWhoseArgumentsDiffer(Communicator world) throws MPIException {
        boolean odd = world.rank() == 1;
        world.allReduce(1, odd ? Op.MAX : Op.SUM);
        expect(world, "mismatched collective: the operations differ", "applies MAX", "applies SUM", "allReduce at ");

        world.broadcast(odd ? new float[2] : new int[2], 2, odd ? Datatype.FLOAT : Datatype.INT, 0);
        expect(world, "the type signatures differ", "sends 2 of INT", "expects 2 of FLOAT");

        MPI.COMM_WORLD.allGather(new int[2], odd ? 1 : 2, MPI.INT, new int[6], 2, MPI.INT);
        expect(world, "sends 1 of INT", "expects 2 of INT");

        if (odd) {
            world.startBarrier().await();
        } else {
            world.barrier();
        }
        expect(world, "the calls differ", "is non-blocking barrier");

        // Every rank only sends, and the messages stay behind on a communicator that is then closed.
        try (Communicator own = world.dup()) {
            own.broadcast(new int[1], world.rank());
        }
        expect(world, "the roots differ");
    }

    @MpiTest(ranks = 3, transports = "sm", check = true)
    void collectivesWhoseSignaturesMatchDrawNoReport(Communicator world) throws MPIException {
        boolean odd = world.rank() == 1;
        world.broadcast(new int[8], odd ? 1 : 4, odd ? Datatype.vector(2, 2, 4, Datatype.INT) : Datatype.INT, 1);
        int[] counts = {1, 2, 3};
        MPI.COMM_WORLD.gatherv(
                new int[3], counts[world.rank()], MPI.INT, new int[6], counts, new int[] {0, 1, 3}, MPI.INT, 2);
        MPI.COMM_WORLD.allGather(new int[3], 1, MPI.INT);
        MPI.COMM_WORLD.scatter(new int[3], 1, MPI.INT, 1);
        MPI.COMM_WORLD.reduceScatter(new int[6], new int[3], counts, MPI.INT, MPI.SUM);
        mpi.CartComm ring = MPI.COMM_WORLD.createCart(new int[] {3, 1}, new boolean[] {false, true}, false);
        ring.neighborAllToAll(new int[4], 1, MPI.INT, new int[4], 1, MPI.INT);
        ring.free();
        for (int round = 0; round < 3 && !odd; round++) {
            MPI.COMM_WORLD
                    .createGroup(MPI.COMM_WORLD.getGroup().excl(new int[] {1}), 0)
                    .free();
        }
        assertEquals(world.rank() == 0 ? "" : null, CheckedJob.takeFindings(world));
    }

    private static void expect(Communicator world, String... parts) {
        String findings = CheckedJob.takeFindings(world);
        for (int i = 0; findings != null && i < parts.length; i++) {
            assertContains(findings, parts[i]);
        }
    }
}
