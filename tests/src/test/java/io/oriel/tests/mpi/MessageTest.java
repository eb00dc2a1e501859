package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Status;

class MessageTest extends MpiSuite {
    @MpiTest(ranks = {1, 2, 3, 8})
    void messagesGoRoundARing() throws MPIException {
        int[] found = new int[3];
        Status status = world.sendRecv(ints(rank, 9), 2, MPI.INT, next, 4, found, 3, MPI.INT, MPI.ANY_SOURCE, 4);
        assertArrayEquals(new int[] {previous, 9, 0}, found);
        assertEquals(
                List.of(previous, 4, MPI.SUCCESS), List.of(status.getSource(), status.getTag(), status.getError()));
        assertEquals(
                List.of(2, 8, 1),
                List.of(status.getCount(MPI.INT), status.getCount(MPI.BYTE), status.getCount(MPI.LONG)));
        Datatype three = Datatype.createContiguous(3, MPI.INT);
        assertEquals(List.of(MPI.UNDEFINED, 2), List.of(status.getCount(three), status.getElements(three)));
        double[] large = new double[100_000];
        Arrays.fill(large, rank);
        world.sendRecvReplace(large, large.length, MPI.DOUBLE, next, 5, previous, 5);
        assertTrue(Arrays.stream(large).allMatch(value -> value == previous));
    }

    @MpiTest
    void blockingCallsTakeEveryKindOfBuffer() throws MPIException {
        if (rank == 0) {
            world.send(MPI.slice(new int[] {1, 2, 3}, 1), 2, MPI.INT, 1, 1);
            world.sSend(new boolean[] {true, false}, 2, MPI.BOOLEAN, 1, 2);
            world.send(null, 0, MPI.INT, 1, 3);
            world.send(new int[2], 2, MPI.INT, 1, 4);
        } else {
            assertEquals(2, world.probe(0, MPI.ANY_TAG).getCount(MPI.INT));
            assertEquals(1, world.iProbe(0, 1).getTag());
            assertNull(world.iProbe(0, 99));
            IntBuffer numbers = ints(0, 0).position(1);
            world.recv(numbers, 8, MPI.BYTE, 0, 1);
            assertHolds(numbers, 2, 3);
            boolean[] flags = {false, true};
            world.recv(flags, 2, MPI.BOOLEAN, 0, 2);
            assertArrayEquals(new boolean[] {true, false}, flags);
            assertEquals(0, world.recv(null, 0, MPI.INT, 0, 3).getCount(MPI.INT));
            assertFails(MPI.ERR_TRUNCATE, "8 bytes", () -> world.recv(numbers, 1, MPI.INT, 0, 4));
        }
        assertEquals(
                MPI.PROC_NULL,
                world.recv(new int[1], 1, MPI.INT, MPI.PROC_NULL, 0).getSource());
        assertFails(MPI.ERR_RANK, "destination 2", () -> world.send(null, 0, MPI.INT, 2, 0));
        assertFails(MPI.ERR_TAG, "-5", () -> world.send(null, 0, MPI.INT, 0, -5));
        assertFails(MPI.ERR_BUFFER, "String", () -> world.send("text", 4, MPI.CHAR, 0, 0));
    }

    @MpiTest(ranks = 1)
    void aRequestBecomesNullWhenItIsReportedComplete() throws MPIException {
        IntBuffer found = ints(0);
        Request send = world.isSend(ints(5), 1, MPI.INT, 0, 1);
        assertFalse(send.test());
        assertNull(send.testStatus());
        assertNull(send.getStatus());
        Request receive = world.iRecv(found, 1, MPI.INT, 0, MPI.ANY_TAG);
        send.waitFor();
        while (receive.getStatus() == null) {
            Thread.yield();
        }
        assertFalse(receive.isNull());
        assertEquals(1, receive.testStatus().getTag());
        assertHolds(found, 5);
        assertTrue(receive.isNull() && send.isNull() && receive.test());
        assertEquals(MPI.ANY_SOURCE, receive.waitStatus().getSource());
        receive.free();

        Request unmatched = world.iRecv(found, 1, MPI.INT, 0, 2);
        unmatched.cancel();
        assertTrue(unmatched.waitStatus().isCancelled());
        Request dropped = world.iSend(ints(6), 1, MPI.INT, 0, 2);
        dropped.free();
        assertTrue(dropped.isNull());
        assertFalse(world.recv(found, 1, MPI.INT, 0, 2).isCancelled());
        assertHolds(found, 6);
    }

    @MpiTest(ranks = 1)
    void arraysOfRequestsReportAnySomeOrAll() throws MPIException {
        Request[] requests = new Request[8];
        for (int tag = 0; tag < requests.length; tag++) {
            requests[tag] = tag == 0 ? MPI.REQUEST_NULL : world.iRecv(null, 0, MPI.INT, 0, tag);
        }
        assertEquals(MPI.UNDEFINED, Request.testAny(requests));
        assertNull(Request.testAnyStatus(requests));
        assertArrayEquals(new int[0], Request.testSome(requests));
        signal(3);
        assertFalse(Request.testAll(requests));
        assertNull(Request.testAllStatus(requests));
        assertEquals(3, Request.waitAny(requests));
        signal(2);
        Status any = Request.waitAnyStatus(requests);
        assertEquals(List.of(2, 2), List.of(any.getIndex(), any.getTag()));
        signal(4, 1);
        assertArrayEquals(new int[] {1, 4}, Request.waitSome(requests));
        signal(6);
        assertEquals(6, Request.waitSomeStatus(requests)[0].getIndex());
        signal(5);
        assertEquals(5, Request.testSomeStatus(requests)[0].getTag());
        signal(7);
        assertEquals(7, Request.waitAllStatus(requests)[7].getTag());
        assertTrue(Request.testAll(requests));
        assertEquals(MPI.UNDEFINED, Request.waitAny(requests));
        assertNull(Request.waitSome(requests));
        assertFails(MPI.ERR_REQUEST, "REQUEST_NULL", () -> Request.waitAll(new Request[1]));
    }

    @MpiTest
    void aFailedRequestThrowsOnceAndSparesTheOthers() throws MPIException {
        IntBuffer second = ints(0);
        Request[] requests = {
            world.iRecv(ints(0), 1, MPI.INT, previous, 1), world.iRecv(second, 1, MPI.INT, previous, 2)
        };
        world.send(new int[2], 2, MPI.INT, next, 1);
        world.send(new int[] {7}, 1, MPI.INT, next, 2);
        MPIException error = assertFails(MPI.ERR_IN_STATUS, "request 0", () -> Request.waitAll(requests));
        assertEquals(MPI.ERR_TRUNCATE, ((MPIException) error.getCause()).getErrorClass());
        assertTrue(requests[0].isNull() && requests[1].isNull());
        assertHolds(second, 7);

        // Rank 1 sends only once rank 0 is likely to be waiting.
        if (rank == 0) {
            requests[1] = world.iRecv(ints(0), 1, MPI.INT, 1, 3);
            assertFails(MPI.ERR_TRUNCATE, "8 bytes", () -> Request.waitAny(requests));
            assertEquals(MPI.UNDEFINED, Request.waitAny(requests));
        } else {
            LockSupport.parkNanos(50_000_000);
            world.send(new int[2], 2, MPI.INT, 0, 3);
        }
    }

    @MpiTest(ranks = 1)
    void packingDropsHolesAndUnpackingLeavesThem() throws MPIException {
        Datatype ends = Datatype.createVector(2, 1, 2, MPI.INT);
        byte[] packed = new byte[world.packSize(1, ends) + world.packSize(1, MPI.CHAR)];
        assertEquals(8, world.pack(new int[] {1, 2, 3}, 1, ends, packed, 0));
        assertEquals(10, world.pack(new char[] {'x'}, 1, MPI.CHAR, packed, 8));
        assertEquals(10, world.pack(null, 0, MPI.INT, packed, 10));
        assertFails(MPI.ERR_TRUNCATE, "position 8", () -> world.pack(new int[1], 1, MPI.INT, packed, 8));
        assertFails(MPI.ERR_COUNT, "int", () -> world.packSize(1 << 30, MPI.INT));
        byte[] arrived = new byte[10];
        world.sendRecv(packed, 10, MPI.PACKED, 0, 0, arrived, 10, MPI.PACKED, 0, 0);
        int[] numbers = {9, 9, 9};
        char[] letter = new char[1];
        world.unpack(arrived, world.unpack(arrived, 0, numbers, 1, ends), letter, 1, MPI.CHAR);
        assertArrayEquals(new int[] {1, 9, 3}, numbers);
        assertEquals('x', letter[0]);
    }

    /** The sends are synchronous, so that the receives are complete afterwards. */
    private void signal(int... tags) throws MPIException {
        for (int tag : tags) {
            world.sSend(null, 0, MPI.INT, 0, tag);
        }
    }
}
