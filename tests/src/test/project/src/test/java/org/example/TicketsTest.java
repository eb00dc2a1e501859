package org.example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import mpi.MPI;
import mpi.MPIException;

class TicketsTest {
    @MpiTest(ranks = 3)
    void ticketsAreUnique(Communicator world) {
        assertEquals(0b111, world.allReduce(1L << Tickets.draw(world), Op.BOR));
    }

    @MpiTest(ranks = 3)
    void packageMpiIsReady() throws MPIException {
        assertEquals(3, MPI.COMM_WORLD.getSize());
    }
}
