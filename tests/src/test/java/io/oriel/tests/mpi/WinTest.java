package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.tests.window.AlsoOversubscribed;
import io.oriel.tests.window.OnEveryTransport;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.List;
import mpi.Datatype;
import mpi.Group;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.UserFunction;
import mpi.Win;

@OnEveryTransport
class WinTest extends MpiSuite {
    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void putAndGetCountElementsAndIgnorePositions() throws MPIException {
        IntBuffer memory = MPI.newIntBuffer(6);
        Win win = returning(new Win(memory.position(3).limit(4), 6, 2, MPI.INFO_NULL, world));
        assertEquals(
                List.of(MPI.getAddress(memory), 24, 8),
                List.of(win.getAttr(MPI.WIN_BASE), win.getAttr(MPI.WIN_SIZE), win.getAttr(MPI.WIN_DISP_UNIT)));
        win.fence(MPI.MODE_NOPRECEDE | MPI.MODE_NOSTORE);
        win.put(ints(rank + 1, 5).position(2), 2, MPI.INT, next, 1, 2, MPI.INT);
        win.rPut(MPI.slice(new int[] {0, 7}, 1), 1, MPI.INT, next, 2, 1, MPI.INT);
        win.put(null, 0, MPI.INT, next, 0, 0, MPI.INT);
        win.put(ints(1), 1, MPI.INT, MPI.PROC_NULL, 0, 1, MPI.INT);
        win.fence(0);
        assertHolds(memory, 0, 0, previous + 1, 5, 7, 0);
        IntBuffer heap = IntBuffer.allocate(2);
        win.get(heap, 2, MPI.INT, next, 1, 2, MPI.INT);
        win.fence(0);
        assertHolds(heap, rank + 1, 5);
        win.free();
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void atomicsLoseNothing() throws MPIException {
        for (LongBuffer memory : List.of(
                MPI.newLongBuffer(4),
                ByteBuffer.allocateDirect(32).order(ByteOrder.nativeOrder()).asLongBuffer())) {
            Win win = over(memory);
            LongBuffer old = longs(0, 0, 0);
            win.lockAll(0);
            win.accumulate(longs(2), 1, MPI.LONG, 0, 0, 1, MPI.LONG, MPI.SUM);
            win.rAccumulate(longs(3), 1, MPI.LONG, 0, 0, 1, MPI.LONG, MPI.SUM).waitFor();
            win.fetchAndOp(longs(1), old, MPI.LONG, 0, 1, MPI.SUM);
            win.getAccumulate(longs(1), 1, MPI.LONG, MPI.slice(old, 1), 1, MPI.LONG, 0, 2, 1, MPI.LONG, MPI.SUM);
            win.compareAndSwap(longs(1), longs(0), MPI.slice(old, 2), MPI.LONG, 0, 3);
            win.flushAll();
            world.allReduce(old, 3, MPI.LONG, MPI.SUM);
            long tickets = size * (size - 1L) / 2;
            assertEquals(longs(tickets, tickets, size - 1), old);
            LongBuffer all = MPI.newLongBuffer(4);
            win.rGetAccumulate(null, 0, MPI.DATATYPE_NULL, all, 4, MPI.LONG, 0, 0, 4, MPI.LONG, MPI.NO_OP)
                    .waitFor();
            assertEquals(longs(5L * size, size, size, 1), all);
            win.unlockAll();
            win.free();
        }
    }

    @MpiTest(ranks = {1, 3})
    void everyKindOfEpochFollowsAFence() throws MPIException {
        IntBuffer memory = MPI.newIntBuffer(3);
        Win win = over(memory);
        Group group = win.getGroup();
        win.fence(0);
        for (int round = 0; round < 2; round++) {
            win.post(group.incl(new int[] {previous}), MPI.MODE_NOSTORE);
            win.start(group.incl(new int[] {next}), 0);
            win.put(ints(rank + 1), 1, MPI.INT, next, round, 1, MPI.INT);
            win.complete();
            if (round == 0) {
                win.waitFor();
            }
            while (round == 1 && !win.test()) {
                Thread.yield();
            }
            assertEquals(previous + 1, memory.get(round));
        }
        win.fence(0);
        for (int i = 0; i < 20; i++) {
            IntBuffer count = ints(0);
            win.lock(MPI.LOCK_EXCLUSIVE, 0, 0);
            win.get(count, 1, MPI.INT, 0, 2, 1, MPI.INT);
            win.flushLocal(0);
            win.put(count.put(0, count.get(0) + 1), 1, MPI.INT, 0, 2, 1, MPI.INT);
            win.flushLocalAll();
            count.put(0, -1);
            win.unlock(0);
        }
        world.barrier();
        IntBuffer total = ints(0);
        win.lock(MPI.LOCK_SHARED, 0, MPI.MODE_NOCHECK);
        win.rGet(total, 1, MPI.INT, 0, 2, 1, MPI.INT).waitFor();
        win.unlock(0);
        assertHolds(total, 20 * size);
        win.free();
    }

    @MpiTest
    void callsThatOnlyMoveDataTakeAnyTypes() throws MPIException {
        LongBuffer memory = MPI.newLongBuffer(8);
        Win win = over(memory);
        Datatype mixed =
                Datatype.createStruct(new int[] {4, 1}, new int[] {0, 4}, new Datatype[] {MPI.BYTE, MPI.FLOAT});
        Datatype everyOther = Datatype.createVector(2, 8, 16, MPI.BYTE);
        win.lock(MPI.LOCK_EXCLUSIVE, next, 0);
        win.put(longs(1), 8, MPI.BYTE, next, 0, 1, MPI.LONG);
        win.put(longs(2), 1, MPI.DOUBLE, next, 1, 2, MPI.INT);
        win.put(longs(3, 5), 2, MPI.LONG, next, 2, 1, everyOther);
        win.put(longs(4), 1, mixed, next, 3, 1, MPI.LONG);
        win.accumulate(longs(6), 1, mixed, next, 5, 1, mixed, MPI.REPLACE);
        win.accumulate(longs(7), 8, MPI.BYTE, next, 6, 1, MPI.LONG, MPI.REPLACE);
        win.put(longs(9), 3, Datatype.createContiguous(0, MPI.INT), next, 7, 1, MPI.LONG);
        win.flush(next);
        LongBuffer found = MPI.newLongBuffer(8);
        win.get(found, 16, MPI.FLOAT, next, 0, 8, MPI.LONG);
        LongBuffer fetched = longs(0, 0);
        win.getAccumulate(null, 0, null, fetched, 2, mixed, next, 2, 1, everyOther, MPI.NO_OP);
        assertFails(
                MPI.ERR_TYPE, "DOUBLE", () -> win.accumulate(longs(1), 1, MPI.DOUBLE, next, 0, 1, MPI.LONG, MPI.SUM));
        win.unlock(next);
        assertEquals(longs(1, 2, 3, 4, 5, 6, 7, 0), found);
        assertEquals(longs(3, 5), fetched);
        win.free();
    }

    @MpiTest
    void bytesAreUnsignedAndAllowArithmetic() throws MPIException {
        ByteBuffer memory = MPI.newByteBuffer(3).put(0, new byte[] {100, 100, 100});
        Win win = over(memory);
        ByteBuffer operands = ByteBuffer.wrap(new byte[] {(byte) 200, 1});
        win.fence(0);
        win.accumulate(operands, 2, MPI.BYTE, next, 0, 1, Datatype.createVector(2, 1, 2, MPI.BYTE), MPI.MAX);
        win.accumulate(operands, 1, MPI.BYTE, next, 1, 1, MPI.BYTE, MPI.SUM);
        win.fence(0);
        assertEquals(ByteBuffer.wrap(new byte[] {(byte) 200, 44, 100}), memory);
        win.free();
    }

    @MpiTest
    void aWrongCallThrowsAndWritesNothing() throws MPIException {
        IntBuffer memory = MPI.newIntBuffer(2);
        Win win = new Win(memory, 100, 1, MPI.INFO_NULL, world);
        assertSame(MPI.ERRORS_ARE_FATAL, win.getErrhandler());
        returning(win).callErrhandler(MPI.ERR_OTHER);
        win.setName("halo");
        IntBuffer data = ints(1, 2);
        assertFails(MPI.ERR_RMA_SYNC, "no access epoch", () -> win.put(data, 1, MPI.INT, 0, 0, 1, MPI.INT));
        assertFails(MPI.ERR_ASSERT, "32", () -> win.fence(32));
        assertFails(MPI.ERR_ASSERT, "NO_PUT", () -> win.lockAll(MPI.MODE_NOPUT));
        assertFails(MPI.ERR_LOCKTYPE, "is 0", () -> win.lock(0, 0, 0));
        assertFails(MPI.ERR_GROUP, "null", () -> win.post(null, 0));
        win.lockAll(0);
        MPIException range = assertFails(68, "halo", () -> win.put(data, 2, MPI.INT, 0, 1, 2, MPI.INT));
        assertEquals(68, range.getErrorCode());
        assertEquals(ErrorClass.RMA_RANGE, ((OrielException) range.getCause()).errorClass());
        assertFails(MPI.ERR_BUFFER, "has 4", () -> win.put(ints(1), 2, MPI.INT, 0, 0, 2, MPI.INT));
        assertFails(MPI.ERR_BUFFER, "null", () -> win.get(null, 1, MPI.INT, 0, 0, 1, MPI.INT));
        assertFails(MPI.ERR_TRUNCATE, "holds only 4", () -> win.put(data, 2, MPI.INT, 0, 0, 1, MPI.INT));
        assertFails(MPI.ERR_RANK, "2", () -> win.flush(2));
        assertFails(MPI.ERR_TYPE, "null", () -> win.put(data, 1, null, 0, 0, 1, MPI.INT));
        assertFails(MPI.ERR_TYPE, "DATATYPE_NULL", () -> win.get(data, 1, MPI.INT, 0, 0, 1, MPI.DATATYPE_NULL));
        assertFails(MPI.ERR_OP, "null", () -> win.fetchAndOp(data, data, MPI.INT, 0, 0, null));
        Op own = new Op(new UserFunction() {}, true);
        assertFails(MPI.ERR_OP, "UserFunction", () -> win.accumulate(data, 1, MPI.INT, 0, 0, 1, MPI.INT, own));
        assertFails(MPI.ERR_RMA_SYNC, "lockAll", win::free);
        win.unlockAll();
        assertEquals(400, win.getAttr(MPI.WIN_SIZE));
        win.free();
        assertHolds(memory, 0, 0);
        assertFails(MPI.ERR_WIN, "freed", () -> win.fence(0));
        assertFails(MPI.ERR_WIN, "freed", win::free);
    }

    @MpiTest
    @Setup(name = "sm")
    void theHotPathAllocatesNothing() throws MPIException {
        Win win = over(MPI.newLongBuffer(2));
        LongBuffer one = longs(1);
        LongBuffer old = longs(0);
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 200 && least > 0; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 2000; i++) {
                win.lock(MPI.LOCK_SHARED, next, MPI.MODE_NOCHECK);
                win.put(one, 8, MPI.BYTE, next, 0, 1, MPI.LONG);
                win.get(old, 1, MPI.LONG, next, 0, 1, MPI.LONG);
                win.accumulate(one, 1, MPI.LONG, next, 1, 1, MPI.LONG, MPI.SUM);
                win.fetchAndOp(one, old, MPI.LONG, next, 1, MPI.SUM);
                win.compareAndSwap(one, one, old, MPI.LONG, next, 1);
                win.flush(next);
                win.unlock(next);
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertEquals(0, least);
        win.free();
    }

    @MpiTest
    void aTypeMayBeFreedAsSoonAsTheCallReturns() throws MPIException {
        IntBuffer memory = ByteBuffer.allocateDirect(24)
                .order(ByteOrder.nativeOrder())
                .asIntBuffer()
                .put(3, 9)
                .put(5, 8);
        IntBuffer got = ints(0, 0, 0);
        Win win = over(memory);
        Datatype spaced = Datatype.createVector(2, 1, 2, MPI.INT);
        spaced.commit();
        win.fence(0);
        win.put(ints(1, 0, 2), 1, spaced, next, 0, 1, spaced);
        win.get(got, 1, spaced, next, 3, 1, spaced);
        spaced.free();
        win.fence(0);
        assertHolds(memory, 1, 0, 2, 9, 0, 8);
        assertHolds(got, 9, 0, 8);
        win.free();
    }
}
