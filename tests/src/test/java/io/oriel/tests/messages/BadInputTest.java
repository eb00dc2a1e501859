package io.oriel.tests.messages;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.FLOAT;
import static io.oriel.datatype.Datatype.INT;
import static io.oriel.datatype.Datatype.struct;
import static io.oriel.datatype.Datatype.vector;
import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.runtime.Communicator.ANY_TAG;
import static io.oriel.tests.messages.MessageAssertions.assertFails;
import static io.oriel.tests.messages.MessageAssertions.collectives;
import static io.oriel.tests.messages.MessageAssertions.messages;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.runtime.collective.Collectives;
import io.oriel.runtime.collective.PerRankBuffer;
import io.oriel.runtime.collective.ReduceOp;
import io.oriel.tests.messages.BufferKind.Sample;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;

/** A wrong call throws before it communicates, says why, and leaves the communicator usable. */
class BadInputTest {
    private final int[] four = new int[4];

    @AfterEach
    void nothingWasSent(Communicator world) {
        assertEquals(world.size(), world.allReduce(1, Op.SUM));
        assertNull(messages(world).tryProbe(ANY_SOURCE, ANY_TAG));
        world.barrier();
    }

    @MpiTest
    void messagesAreChecked(Communicator world) {
        String here = "rank " + world.rank();
        assertFails(ErrorClass.RANK, here + ", send: destination 2 is not a rank", () -> world.send(four, 2, 0));
        assertFails(ErrorClass.RANK, here + ", startSend: destination -1", () -> world.startSend(four, ANY_SOURCE, 0));
        assertFails(ErrorClass.RANK, here + ", receive: source -3", () -> world.receive(four, -3, 0));
        assertFails(
                ErrorClass.RANK,
                here + ", probe: source 9",
                () -> messages(world).probe(9, 0));
        assertFails(ErrorClass.TAG, "tag -1 is negative", () -> world.send(four, 0, ANY_TAG));
        assertFails(ErrorClass.TAG, "tag -2 is negative", () -> world.startReceive(four, 0, -2));
        assertFails(ErrorClass.COUNT, "count -1", () -> world.send(four, -1, INT, 0, 0));
        assertFails(ErrorClass.COUNT, "overflow", () -> world.send(four, Long.MAX_VALUE, INT, 0, 0));
        assertFails(ErrorClass.TYPE, "null", () -> world.send(four, 1, null, 0, 0));
        assertFails(ErrorClass.TYPE, "overlap", () -> world.receive(four, 1, vector(2, 1, 0, INT), 0, 0));
        assertFails(
                ErrorClass.TAG, "tag -7", () -> messages(world).sendReceive(four, 1, INT, 0, 0, four, 1, INT, 0, -7));
    }

    @MpiTest
    void buffersAreChecked(Communicator world) {
        assertFails(ErrorClass.BUFFER, "send: the buffer is null", () -> world.send(null, 0, 0));
        assertFails(ErrorClass.BUFFER, "null", () -> world.receive(null, 1, INT, 0, 0));
        assertFails(ErrorClass.BUFFER, "java.lang.String", () -> world.send("text", 0, 0));
        assertFails(ErrorClass.BUFFER, "int[][]", () -> world.broadcast(new int[2][2], 0));
        assertFails(ErrorClass.BUFFER, "up to 20 of a buffer that has 16", () -> world.send(four, 5, INT, 0, 0));
        assertFails(ErrorClass.BUFFER, "-4", () -> world.send(four, 1, vector(2, 1, -1, INT), 0, 0));
        assertFails(
                ErrorClass.BUFFER,
                "read-only",
                () -> world.receive(ByteBuffer.allocate(8).asReadOnlyBuffer(), 0, 0));
        Sample closed = BufferKind.CONFINED.allocate(8);
        closed.close();
        assertFails(ErrorClass.BUFFER, "closed", () -> world.startSend(closed.buffer(), 0, 0));
    }

    @MpiTest
    void collectivesAreChecked(Communicator world) {
        Collectives all = collectives(world);
        Datatype mixed = struct(new long[] {1, 1}, new long[] {0, 4}, new Datatype[] {INT, FLOAT});
        assertFails(ErrorClass.ROOT, "rank " + world.rank() + ", broadcast: root 2", () -> world.broadcast(four, 2));
        assertFails(ErrorClass.ROOT, "root -1", () -> world.reduce(four, Op.SUM, -1));
        assertFails(ErrorClass.OP, "BAND is not defined on DOUBLE", () -> world.allReduce(1.0, Op.BAND));
        assertFails(ErrorClass.OP, "REPLACE", () -> world.allReduce(1, Op.REPLACE));
        assertFails(ErrorClass.OP, "null", () -> world.allReduce(four, null));
        assertFails(ErrorClass.TYPE, "one predefined type", () -> world.allReduce(four, four, 1, mixed, Op.SUM));
        assertFails(ErrorClass.BUFFER, "up to 32", () -> world.allGather(four, new int[7]));
        assertFails(ErrorClass.COUNT, "count -2", () -> world.allGather(four, four, -2, INT));
        assertFails(ErrorClass.COUNT, "overflows", () -> world.allGather(four, four, Long.MAX_VALUE, BYTE));
        assertFails(
                ErrorClass.ARG,
                "counts has length 1",
                () -> all.allGather(four, 1, INT, PerRankBuffer.varying(four, new int[1], four, INT)));
        assertFails(
                ErrorClass.BUFFER,
                "the block for rank 1",
                () -> all.allGather(
                        four, 1, INT, PerRankBuffer.varying(four, new int[] {1, 1}, new int[] {0, 4}, INT)));
        assertFails(
                ErrorClass.COUNT,
                "count -1",
                () -> all.reduceScatter(four, four, new int[] {2, -1}, INT, ReduceOp.of(Op.SUM)));
        assertFails(
                ErrorClass.BUFFER,
                "same buffer",
                () -> all.allToAll(PerRankBuffer.regular(four, 2, INT), PerRankBuffer.regular(four, 2, INT)));
    }

    @MpiTest
    void aShortFormRefusesBuffersOfTwoTypes(Communicator world) {
        assertFails(ErrorClass.TYPE, "INT", () -> world.allGather(four, new long[8]));
    }

    @MpiTest
    void ranksThatDisagreeAreTold(Communicator world) {
        boolean first = world.rank() == 0;
        assertFails(
                first ? ErrorClass.TRUNCATE : ErrorClass.NOT_SAME,
                first ? "rank 1 sends 16 bytes where this rank expects 0" : "rank 0 sends 0 bytes",
                () -> world.allReduce(four, four, first ? 0 : 4, INT, Op.SUM));
        assertFails(
                ErrorClass.NOT_SAME,
                first ? "rank 1 is in allReduce instead" : "rank 0 is in barrier instead",
                first ? world::barrier : () -> world.allReduce(1, Op.SUM));
    }

    @MpiTest
    void collectivesOnOneCommunicatorDoNotNest(Communicator world) {
        ReduceOp.Custom nesting = (_, _, _) -> world.barrier();
        assertFails(
                ErrorClass.COMM, "another collective", () -> collectives(world).allReduce(four, four, 1, INT, nesting));
    }

    @MpiTest
    void aClosedCommunicatorRefusesCalls(Job job, Communicator world) {
        Communicator closed = world.split(0, -world.rank());
        closed.close();
        closed.close();
        String here = "rank " + world.rank() + " (" + closed.rank() + " in this communicator), ";
        assertFails(ErrorClass.COMM, here + "barrier: the communicator is closed", closed::barrier);
        assertFails(ErrorClass.COMM, here + "dup: the communicator is closed", closed::dup);
        assertFails(ErrorClass.COMM, "closed", () -> closed.send(four, 0, 0));
        assertFails(ErrorClass.COMM, "only with the job", world::close);
        assertFails(ErrorClass.COMM, "only with the job", job.self()::close);
        assertFails(ErrorClass.OTHER, "only once", Job::join);
    }
}
