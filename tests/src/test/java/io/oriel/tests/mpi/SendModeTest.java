package io.oriel.tests.mpi;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import mpi.Comm;
import mpi.Count;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Message;
import mpi.Prequest;
import mpi.Request;
import mpi.Status;
import mpi.Win;

/** Persistent requests, buffered and ready sends, matched probes, and the rest of a status. */
class SendModeTest extends MpiSuite {
    private static final int LONG = 50_000;

    @MpiTest(ranks = {1, 2})
    void persistentRequestsRunAgainAndAgain() throws MPIException {
        MPI.attachBuffer(new byte[3 * (4 + MPI.BSEND_OVERHEAD)]);
        IntBuffer sent = ints(0);
        IntBuffer received = ints(0);
        Comm comm = world.dup();
        Datatype type = Datatype.createContiguous(1, MPI.INT);
        Prequest receive = comm.recvInit(received, 1, type, previous, 3);
        List<Prequest> sends = List.of(
                comm.sendInit(sent, 1, type, next, 3),
                comm.sSendInit(sent, 1, type, next, 3),
                comm.bSendInit(sent, 1, type, next, 3),
                comm.rSendInit(sent, 1, type, next, 3));
        type.free();
        comm.free();
        for (int round = 0; round < 12; round++) {
            Prequest[] both = {receive, sends.get(round % 4)};
            sent.put(0, 100 * rank + round);
            Prequest.startAll(both);
            assertFails(MPI.ERR_REQUEST, "active", receive::start);
            assertEquals(previous, Request.waitAllStatus(both)[0].getSource());
            assertHolds(received, 100 * previous + round);
            assertFalse(receive.isNull());
            assertEquals(MPI.UNDEFINED, Request.waitAny(both));
            assertEquals(MPI.ANY_SOURCE, receive.waitStatus().getSource());
        }
        receive.start();
        receive.cancel();
        assertTrue(receive.waitStatus().isCancelled());
        receive.free();
        assertTrue(receive.isNull());
        assertFails(MPI.ERR_REQUEST, "freed", receive::start);
        assertFails(MPI.ERR_RANK, "sendInit", () -> world.sendInit(sent, 1, MPI.INT, size, 0));
        MPI.detachBuffer();
    }

    @MpiTest(ranks = {1, 2})
    void bufferedSendsReturnAtOnceWhileTheyFit() throws MPIException {
        int[] data = new int[LONG];
        assertFails(MPI.ERR_BUFFER, "no buffer is attached", () -> world.bSend(data, 1, MPI.INT, next, 0));
        byte[] buffer = new byte[2 * (4 * LONG + MPI.BSEND_OVERHEAD)];
        MPI.attachBuffer(buffer);
        assertFails(MPI.ERR_BUFFER, "attached already", () -> MPI.attachBuffer(new byte[1]));
        for (int round = 0; round < 3; round++) {
            Arrays.fill(data, 1);
            world.bSend(data, LONG, MPI.INT, next, 0);
            Arrays.fill(data, 2);
            assertTrue(
                    world.ibSend(IntBuffer.wrap(data), LONG, MPI.INT, next, 0).test());
            assertFails(MPI.ERR_BUFFER, "only 0 of the attached", () -> world.bSend(data, 0, MPI.INT, next, 0));
            world.barrier();
            for (int value = 1; value <= 2; value++) {
                world.recv(data, LONG, MPI.INT, previous, 0);
                assertEquals(value * LONG, IntStream.of(data).sum());
            }
            world.barrier();
        }
        Request unwanted = world.ibSend(IntBuffer.wrap(data), LONG, MPI.INT, next, 0);
        unwanted.cancel();
        assertTrue(unwanted.waitStatus().isCancelled());
        assertSame(buffer, MPI.detachBuffer());
        assertNull(MPI.detachBuffer());
    }

    @MpiTest(ranks = {1, 2})
    void aMatchedMessageBelongsToItsHandle() throws MPIException {
        Message first = new Message();
        assertNull(first.imProbe(MPI.ANY_SOURCE, 5, world));
        assertFails(MPI.ERR_REQUEST, "no message", () -> first.mRecv(null, 0, MPI.INT));
        world.barrier();
        int[] data = IntStream.range(0, LONG).toArray();
        Request[] sends = {
            world.iSend(IntBuffer.wrap(data), LONG, MPI.INT, next, 5), world.irSend(ints(7), 1, MPI.INT, next, 5)
        };
        assertEquals(LONG, first.mProbe(MPI.ANY_SOURCE, 5, world).getCount(MPI.INT));
        Message second = new Message();
        assertEquals(previous, second.mProbe(previous, MPI.ANY_TAG, world).getSource());
        assertNull(world.iProbe(previous, 5));
        world.barrier();
        sends[0].cancel();
        world.barrier();
        IntBuffer one = ints(0);
        assertEquals(5, second.imRecv(one, 1, MPI.INT).waitStatus().getTag());
        int[] received = new int[LONG];
        first.mRecv(received, LONG, MPI.INT);
        assertHolds(one, 7);
        assertArrayEquals(data, received);
        assertFalse(Request.waitAllStatus(sends)[0].isCancelled());
        assertTrue(first.isNull());

        first.mProbe(MPI.PROC_NULL, 0, world);
        assertTrue(first.isNoProc());
        assertEquals(MPI.PROC_NULL, first.mRecv(null, 0, MPI.INT).getSource());
    }

    @MpiTest(ranks = 1)
    void aStatusCanBeSet() throws MPIException {
        Status status = world.probe(MPI.PROC_NULL, 0);
        status.setElements(MPI.DOUBLE_INT, 5);
        assertEquals(5, status.getElements(MPI.DOUBLE_INT));
        assertEquals(MPI.UNDEFINED, status.getCount(MPI.DOUBLE_INT));
        status.setElementsX(MPI.INT, new Count(1L << 33));
        assertEquals(new Count(1L << 33), status.getElementsX(MPI.INT));
        assertEquals(MPI.UNDEFINED, status.getElements(MPI.INT));
        status.setCancelled(true);
        assertTrue(status.isCancelled());
    }

    @MpiTest(ranks = 1)
    void theEnvironmentHasTheStandardKeys() throws MPIException {
        assertEquals("io.oriel.junit.RankMain", MPI.INFO_ENV.get("command"));
        assertEquals(System.getProperty("user.dir"), MPI.INFO_ENV.get("wdir"));
        assertContains(MPI.INFO_ENV.get("thread_level"), "MPI_THREAD_");
        assertEquals(7, MPI.INFO_ENV.size());
    }

    @MpiTest(ranks = {1, 2})
    void aNegativeStrideStaysInsideTheBufferThatWasSliced() throws MPIException {
        Datatype backwards = Datatype.createVector(3, 1, -2, MPI.INT);
        int[] values = {0, 1, 2, 3, 4, 5};
        for (IntBuffer whole : List.of(
                ints(values),
                IntBuffer.wrap(values.clone()),
                ByteBuffer.allocate(24)
                        .order(ByteOrder.nativeOrder())
                        .asIntBuffer()
                        .put(0, values))) {
            int[] plain = new int[3];
            world.sendRecv(MPI.slice(MPI.slice(whole, 2), 3), 1, backwards, next, 0, plain, 3, MPI.INT, previous, 0);
            assertArrayEquals(new int[] {5, 3, 1}, plain);
            world.sendRecv(plain, 3, MPI.INT, next, 0, MPI.slice(whole, 4), 1, backwards, previous, 0);
            assertHolds(whole, 1, 1, 3, 3, 5, 5);
            assertEquals(12, world.pack(MPI.slice(whole, 4), 1, backwards, new byte[12], 0));
            assertFails(MPI.ERR_BUFFER, "bytes -16", () -> world.send(MPI.slice(whole, 3), 1, backwards, next, 0));
            assertFails(
                    MPI.ERR_BUFFER,
                    "bytes -16",
                    () -> world.send(MPI.slice(whole.slice(2, 4), 3), 1, backwards, next, 0));

            IntBuffer exposed = ints(0, 0, 0);
            Win win = over(exposed);
            win.fence(0);
            win.put(MPI.slice(whole, 5), 1, backwards, next, 0, 3, MPI.INT);
            win.fence(0);
            assertHolds(exposed, 5, 3, 1);
            win.free();
        }
    }
}
