package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import io.oriel.runtime.Communicator;
import java.nio.IntBuffer;
import java.util.List;
import java.util.stream.IntStream;
import mpi.CartComm;
import mpi.CartParms;
import mpi.Comm;
import mpi.Freeable;
import mpi.Group;
import mpi.Info;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Win;

class CommTest extends MpiSuite {
    @MpiTest(ranks = {1, 3})
    void aDuplicateInheritsButKeepsItsMessagesApart() throws MPIException {
        int key = Comm.createKeyval();
        Info info = new Info();
        info.set("hint", "a");
        Intracomm parent = world.dupWithInfo(info);
        parent.setAttr(key, "value");
        parent.setName("parent");
        Comm handle = parent;
        for (Comm copy :
                List.of(parent.dup(), parent.clone(), handle.dup(), handle.clone(), handle.dupWithInfo(info))) {
            assertInstanceOf(Intracomm.class, copy);
            assertEquals(
                    List.of("value", "a", ""),
                    List.of(copy.getAttr(key), copy.getInfo().get("hint"), copy.getName()));
            assertSame(MPI.ERRORS_RETURN, copy.getErrhandler());
            assertEquals(MPI.CONGRUENT, Comm.compare(parent, copy));
            Request send = copy.iSend(null, 0, MPI.INT, rank, 0);
            copy.probe(rank, 0);
            assertNull(parent.iProbe(rank, 0));
            copy.recv(null, 0, MPI.INT, rank, 0);
            send.waitFor();
            copy.free();
            assertTrue(copy.isNull());
            assertFails(MPI.ERR_COMM, "freed", copy::barrier);
        }
        parent.deleteAttr(key);
        assertNull(parent.getAttr(key));
        Comm.freeKeyval(key);
        assertFails(MPI.ERR_KEYVAL, "freed", () -> Comm.freeKeyval(key));
        assertFails(MPI.ERR_KEYVAL, "Comm.createKeyval", () -> parent.getAttr(Win.createKeyval()));
        parent.setInfo(MPI.INFO_NULL);
        assertEquals(0, parent.getInfo().size());
        assertEquals("parent", parent.getName());
        Freeable freeable = parent;
        freeable.free();
        assertInstanceOf(
                MPIException.class,
                assertThrows(IllegalStateException.class, parent::clone).getCause());
    }

    @MpiTest
    void theWorldDescribesItself(Communicator communicator) throws MPIException {
        assertSame(communicator, world.getCommunicator());
        assertEquals(List.of("MPI_COMM_WORLD", "MPI_COMM_SELF"), List.of(world.getName(), MPI.COMM_SELF.getName()));
        assertEquals(Integer.MAX_VALUE, world.getAttr(MPI.TAG_UB));
        assertEquals(2, world.getAttr(MPI.UNIVERSE_SIZE));
        assertFalse(world.isInter());
        assertEquals(MPI.UNDEFINED, world.getTopology());
        assertEquals(MPI.IDENT, Comm.compare(world, world));
        assertEquals(MPI.UNEQUAL, Comm.compare(world, MPI.COMM_SELF));
        world.callErrhandler(MPI.ERR_OTHER);
        assertFails(MPI.ERR_COMM, "world", world::free);
        assertFails(MPI.ERR_ARG, "null", () -> world.setErrhandler(null));
    }

    @MpiTest(ranks = {2, 3, 8})
    void partsHaveTheirMembersAndOthersGetNull() throws MPIException {
        Intracomm reversed = world.splitType(Comm.TYPE_SHARED, -rank, MPI.INFO_NULL);
        assertEquals(size - 1 - rank, reversed.getRank());
        assertEquals(MPI.SIMILAR, Comm.compare(world, reversed));
        Group others = world.getGroup().excl(new int[] {0});
        for (Intracomm part : List.of(
                world.split(rank == 0 ? MPI.UNDEFINED : 1, 0),
                world.splitType(rank == 0 ? MPI.UNDEFINED : Comm.TYPE_SHARED, 0, MPI.INFO_NULL),
                world.create(others),
                world.createGroup(others, 7))) {
            assertEquals(rank == 0, part.isNull());
            if (rank == 0) {
                assertFails(MPI.ERR_COMM, "not a member", part::getRank);
            } else {
                IntBuffer count = ints(0);
                Win win = new Win(count, 1, 1, MPI.INFO_NULL, part);
                part.free();
                win.fence(0);
                win.accumulate(ints(1), 1, MPI.INT, 0, 0, 1, MPI.INT, MPI.SUM);
                win.fence(0);
                assertHolds(count, rank == 1 ? size - 1 : 0);
                win.free();
            }
        }
        assertFails(MPI.ERR_GROUP, "null", () -> world.create(rank == 0 ? null : others));
        assertFails(MPI.ERR_ARG, "split type is 5", () -> world.splitType(5 * (rank % 2), 0, MPI.INFO_NULL));
    }

    @MpiTest(ranks = 8)
    void aGridKnowsItsNeighbours() throws MPIException {
        int[] dimensions = {0, 0};
        CartComm.createDims(6, dimensions);
        assertArrayEquals(new int[] {3, 2}, dimensions);
        CartComm grid = world.createCart(dimensions, new boolean[] {true, false, false}, true);
        assertEquals(rank >= 6, grid.isNull());
        if (rank >= 6) {
            return;
        }
        for (CartComm same : List.of(grid, grid.dup(), grid.clone(), grid.dupWithInfo(MPI.INFO_NULL))) {
            assertEquals(MPI.CART, same.getTopology());
            CartParms shape = same.getTopo();
            assertEquals(
                    List.of(2, 3, true, rank % 2),
                    List.of(shape.getDimCount(), shape.getDim(0), shape.getPeriod(0), shape.getCoord(1)));
        }
        assertArrayEquals(new int[] {2, 1}, grid.getCoords(5));
        assertEquals(5, grid.getRank(new int[] {-1, 1, 99}));
        assertEquals((rank + 2) % 6, grid.shift(0, 1).getRankDest());
        assertEquals(rank % 2 == 0 ? MPI.PROC_NULL : rank - 1, grid.shift(1, 1).getRankSource());
        CartComm column = grid.sub(new boolean[] {true, false});
        assertEquals(List.of(3, rank / 2), List.of(column.getSize(), column.getRank()));
        assertFails(MPI.ERR_DIMS, "direction 2", () -> grid.shift(2, 1));
    }

    @MpiTest(ranks = 8)
    void groupsAreOrderedSets() throws MPIException {
        Group all = world.getGroup();
        Group odd = all.rangeIncl(new int[][] {{7, 0, -2}});
        Group low = all.rangeExcl(new int[][] {{4, 5, 1}, {6, 7, 1}});
        assertMembers(odd, 7, 5, 3, 1);
        assertMembers(Group.union(odd, low), 7, 5, 3, 1, 0, 2);
        assertMembers(Group.intersection(odd, low), 3, 1);
        assertMembers(Group.difference(odd, low), 7, 5);
        assertEquals(rank < 4 ? rank : MPI.UNDEFINED, low.getRank());
        assertArrayEquals(
                new int[] {MPI.UNDEFINED, MPI.PROC_NULL}, Group.translateRanks(all, new int[] {0, MPI.PROC_NULL}, odd));
        assertEquals(MPI.IDENT, Group.compare(MPI.GROUP_EMPTY, all.incl(new int[0])));
        assertEquals(MPI.UNEQUAL, Group.compare(odd, low));
        assertFails(MPI.ERR_RANK, "[0, 3, 0]", () -> all.rangeIncl(new int[][] {{0, 3, 0}}));
        assertFails(MPI.ERR_RANK, "rank 8", () -> all.rangeIncl(new int[][] {{0, Integer.MAX_VALUE, 1}}));
        odd.free();
        MPI.GROUP_EMPTY.free();
        assertTrue(odd.isNull() && !MPI.GROUP_EMPTY.isNull());
        assertFails(MPI.ERR_GROUP, "freed", odd::getSize);
    }

    @MpiTest(ranks = 1)
    void infoKeepsItsKeysInOrder() throws MPIException {
        Info info = new Info();
        info.set("b", " Text ");
        info.set("a", "2");
        Info copy = info.dup();
        info.delete("b");
        assertEquals(
                List.of(2, "b", " Text "),
                List.of(copy.size(), copy.getKey(0), copy.clone().get("b")));
        assertNull(info.get("b"));
        assertFails(MPI.ERR_INFO_NOKEY, "\"b\"", () -> info.delete("b"));
        assertFails(MPI.ERR_INFO_KEY, "35", () -> info.set("k".repeat(36), "v"));
        assertFails(MPI.ERR_INFO_VALUE, "null", () -> info.set("k", null));
        assertFails(MPI.ERR_ARG, "index 1", () -> info.getKey(1));
        info.free();
        assertTrue(info.isNull() && MPI.INFO_NULL.isNull());
        assertFails(MPI.ERR_INFO, "freed", info::size);
        assertFails(MPI.ERR_INFO, "INFO_ENV", MPI.INFO_ENV::free);
    }

    @MpiTest(ranks = 1)
    void programsCanMakeTheirOwnExceptions() {
        var cause = new MPIException("why");
        assertEquals(List.of("why", MPI.ERR_OTHER), List.of(cause.getMessage(), cause.getErrorClass()));
        assertSame(cause, new MPIException(cause).getCause());
    }

    private void assertMembers(Group group, int... expected) throws MPIException {
        assertArrayEquals(
                expected,
                Group.translateRanks(group, IntStream.range(0, group.getSize()).toArray(), world.getGroup()));
    }
}
