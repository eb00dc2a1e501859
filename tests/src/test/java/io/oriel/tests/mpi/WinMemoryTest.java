package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import java.lang.foreign.ValueLayout;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import mpi.Info;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;
import org.junit.jupiter.api.Tag;

class WinMemoryTest extends MpiSuite {
    @MpiTest(ranks = {1, 3, 8})
    void sharedMemoryTakesLoadsAndStores() throws MPIException {
        Win win = new Win(2, 1, MPI.INFO_NULL, world, MPI.newLongBuffer(0), Win.FLAVOR_SHARED);
        ByteBuffer mine = win.getBuffer();
        assertEquals(16, mine.capacity());
        win.lockAll(0);
        win.sharedQuery(next).putLong(8, rank + 1);
        win.sync();
        world.barrier();
        win.sync();
        assertEquals(previous + 1, mine.getLong(8));
        LongBuffer found = longs(0);
        win.get(found, 1, MPI.LONG, next, 1, 1, MPI.LONG);
        win.unlockAll();
        assertEquals(rank + 1, found.get(0));
        assertEquals(size, win.sharedQuery(MPI.PROC_NULL).getLong(8));
        win.free();
        assertThrows(IllegalStateException.class, () -> mine.getLong(0));
    }

    @MpiTest(ranks = {1, 3})
    void aDynamicWindowCarriesDataByAddress() throws MPIException {
        Win win = returning(new Win(MPI.INFO_NULL, world));
        LongBuffer memory = MPI.newLongBuffer(8);
        win.attach(memory, 6);
        long[] addresses = new long[size];
        world.allGather(new long[] {MPI.getAddress(memory)}, 1, MPI.LONG, addresses, 1, MPI.LONG);
        long at = addresses[next];
        LongBuffer old = longs(-1);
        win.lockAll(0);
        win.put(longs(1), 1, MPI.LONG, next, at, 1, MPI.LONG);
        win.rPut(longs(2), 1, MPI.LONG, next, at + 8, 1, MPI.LONG).waitFor();
        win.accumulate(longs(1), 1, MPI.LONG, next, at + 16, 1, MPI.LONG, MPI.SUM);
        win.rAccumulate(longs(2), 1, MPI.LONG, next, at + 16, 1, MPI.LONG, MPI.SUM)
                .waitFor();
        win.fetchAndOp(longs(4), old, MPI.LONG, next, at + 24, MPI.SUM);
        win.flush(next);
        win.compareAndSwap(longs(5), longs(0), old, MPI.LONG, next, at + 32);
        win.flush(next);
        win.getAccumulate(longs(9), 1, MPI.LONG, old, 1, MPI.LONG, next, at + 40, 1, MPI.LONG, MPI.REPLACE);
        win.flush(next);
        win.rGetAccumulate(longs(6), 1, MPI.LONG, old, 1, MPI.LONG, next, at + 40, 1, MPI.LONG, MPI.MIN)
                .waitFor();
        assertEquals(9, old.get(0));
        win.flush(next);
        LongBuffer all = MPI.newLongBuffer(6);
        win.get(all, 3, MPI.LONG, next, at, 3, MPI.LONG);
        win.rGet(MPI.slice(all, 3), 3, MPI.LONG, next, at + 24, 3, MPI.LONG).waitFor();
        assertFails(68, "attached", () -> {
            win.put(longs(7), 1, MPI.LONG, next, at + 48, 1, MPI.LONG);
            win.flush(next);
        });
        win.unlockAll();
        assertEquals(longs(1, 2, 3, 4, 5, 6), all);
        world.barrier();
        win.detach(memory);
        assertEquals(longs(1, 2, 3, 4, 5, 6, 0, 0), memory);
        assertFails(MPI.ERR_BASE, "no attached memory", () -> win.detach(memory));
        assertFails(69, "heap", () -> win.attach(IntBuffer.allocate(1), 1));
        assertFails(MPI.ERR_BUFFER, "heap", () -> MPI.getAddress(IntBuffer.allocate(1)));
        win.free();
    }

    @MpiTest(ranks = 3)
    void bothApisShareOneWindow() throws MPIException {
        Win win = over(longs(0));
        win.lockAll(0);
        long ticket = win.getWindow().fetchAndOp(1L, io.oriel.ops.Op.SUM, 0, 0);
        win.unlockAll();
        assertEquals(0 + 1 + 2, world.getCommunicator().allReduce(ticket, io.oriel.ops.Op.SUM));
        win.free();
    }

    @MpiTest
    @Tag("slow")
    void sizesPassTwoGibibytes() throws MPIException {
        long count = 5L << 26;
        Win win = returning(new Win(rank == 0 ? count : 0, 1, MPI.INFO_NULL, world, longs(), Win.FLAVOR_PRIVATE));
        win.fence(0);
        if (rank == 1) {
            win.put(longs(7), 1, MPI.LONG, 0, count - 1, 1, MPI.LONG);
        }
        win.fence(0);
        if (rank == 0) {
            assertEquals(8 * count, win.getAttr(MPI.WIN_SIZE));
            assertFails(MPI.ERR_SIZE, "getWindow", win::getBuffer);
            assertEquals(7, win.getWindow().memory().getAtIndex(ValueLayout.JAVA_LONG, count - 1));
        }
        win.free();
    }

    @MpiTest
    void aWindowOverAMappedFileWritesToIt() throws Exception {
        Path file = Files.createTempFile("oriel", null);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            Win win = over(channel.map(FileChannel.MapMode.READ_WRITE, 0, 3));
            win.fence(0);
            win.put(ByteBuffer.wrap(new byte[] {(byte) (rank + 1)}), 1, MPI.BYTE, next, 1, 1, MPI.BYTE);
            win.fence(0);
            win.free();
            assertArrayEquals(new byte[] {0, (byte) (previous + 1), 0}, Files.readAllBytes(file));
        } finally {
            Files.delete(file);
        }
    }

    @MpiTest
    void aWindowHoldsItsBufferUntilItIsFreed() throws Exception {
        ByteBuffer memory = ByteBuffer.allocateDirect(8);
        var weak = new WeakReference<>(memory);
        Win win = over(memory);
        memory = null;
        System.gc();
        assertFalse(weak.refersTo(null));
        win.free();
        System.gc();
        assertTrue(weak.refersTo(null));
        assertFails(MPI.ERR_WIN, "freed", win::getBuffer);
    }

    @MpiTest(ranks = 3)
    void creationFailsOnAllRanksOrNone() throws MPIException {
        boolean wrong = rank == 1;
        IntBuffer good = ints(1);
        assertFails(MPI.ERR_BASE, "MPI.newByteBuffer", () -> over(wrong ? IntBuffer.allocate(1) : good));
        assertFails(MPI.ERR_BASE, "null", () -> new Win(wrong ? null : good, 1, 1, MPI.INFO_NULL, world));
        assertFails(MPI.ERR_SIZE, "-1", () -> new Win(good, wrong ? -1 : 1, 1, MPI.INFO_NULL, world));
        assertFails(MPI.ERR_DISP, "unit", () -> new Win(good, 1, wrong ? 0 : 1, MPI.INFO_NULL, world));
        assertFails(MPI.ERR_ARG, "flavor is 7", () -> new Win(1, 1, MPI.INFO_NULL, world, good, wrong ? 7 : 0));
        assertFails(MPI.ERR_SIZE, "overflows", () -> new Win(Long.MAX_VALUE, 1, MPI.INFO_NULL, world, good, 0));
        assertFails(MPI.ERR_COMM, "null", () -> new Win(MPI.INFO_NULL, null));
        Win empty = new Win(wrong ? null : good, 0, 1, MPI.INFO_NULL, world);
        assertEquals(0, empty.getBuffer().capacity());
        empty.free();
    }

    @MpiTest(ranks = 3)
    void aBadInfoOnOneRankFailsOnAll() throws MPIException {
        Info info = new Info();
        info.set("no_locks", rank == 1 ? "maybe" : "false");
        assertFails(MPI.ERR_INFO_VALUE, "maybe", () -> new Win(ints(1), 1, 1, info, world));
        assertFails(MPI.ERR_INFO_VALUE, "maybe", () -> new Win(1, 1, info, world, null, Win.FLAVOR_PRIVATE));
        assertFails(MPI.ERR_INFO_VALUE, "maybe", () -> new Win(info, world));
    }

    @MpiTest(ranks = 3)
    void aFreedInfoCountsAsInfoNull() throws MPIException {
        Info info = new Info();
        if (rank == 1) {
            info.set("no_locks", "maybe");
            info.free();
        }
        new Win(ints(1), 1, 1, info, world).free();
        new Win(1, 1, info, world, null, Win.FLAVOR_PRIVATE).free();
        new Win(info, world).free();
    }

    @MpiTest(ranks = 1)
    void windowsHaveNamesInfoAndAttributes() throws MPIException {
        Info info = new Info();
        info.set("accumulate_ordering", "none");
        Win win = returning(new Win(info, MPI.COMM_SELF));
        assertEquals("", win.getName());
        win.setName("tiles");
        assertEquals("tiles", win.getName());
        info.set("no_locks", "true");
        win.setInfo(info);
        assertEquals("none", win.getInfo().get("accumulate_ordering"));
        assertFails(MPI.ERR_RMA_SYNC, "no_locks", () -> win.lockAll(0));
        int key = Win.createKeyval();
        assertNull(win.getAttr(key));
        win.setAttr(key, "value");
        assertEquals("value", win.getAttr(key));
        win.deleteAttr(key);
        assertNull(win.getAttr(key));
        Win.freeKeyval(key);
        assertFails(MPI.ERR_KEYVAL, "freed", () -> win.setAttr(key, 1));
        assertFails(MPI.ERR_KEYVAL, "Win.createKeyval", () -> win.setAttr(MPI.WIN_SIZE, 1));
        win.free();
    }
}
