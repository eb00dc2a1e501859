package io.oriel.tests.mpi;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.Buffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;

/** The common set-up of the suites that run package mpi in shared ranks. */
abstract class MpiSuite {
    final Intracomm world = MPI.COMM_WORLD;
    int rank;
    int size;
    int next;
    int previous;

    @BeforeEach
    final void initialize() throws MPIException {
        world.setErrhandler(MPI.ERRORS_RETURN);
        rank = world.getRank();
        size = world.getSize();
        next = (rank + 1) % size;
        previous = (rank + size - 1) % size;
    }

    /** Returns a window over a whole buffer, whose errors throw. */
    final Win over(Buffer buffer) throws MPIException {
        return returning(new Win(buffer, buffer.capacity(), 1, MPI.INFO_NULL, world));
    }

    static Win returning(Win win) throws MPIException {
        win.setErrhandler(MPI.ERRORS_RETURN);
        return win;
    }

    static IntBuffer ints(int... values) {
        return MPI.newIntBuffer(values.length).put(0, values);
    }

    static LongBuffer longs(long... values) {
        return MPI.newLongBuffer(values.length).put(0, values);
    }

    static void assertHolds(IntBuffer buffer, int... expected) {
        int[] found = new int[buffer.capacity()];
        buffer.duplicate().clear().get(found);
        assertArrayEquals(expected, found);
    }

    static MPIException assertFails(int errorClass, String part, Executable call) {
        MPIException error = assertThrows(MPIException.class, call);
        assertEquals(errorClass, error.getErrorClass(), error::getMessage);
        assertContains(error.getMessage(), part);
        return error;
    }
}
