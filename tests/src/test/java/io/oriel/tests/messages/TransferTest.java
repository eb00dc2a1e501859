package io.oriel.tests.messages;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.INT;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.datatype.Datatype.vector;
import static io.oriel.tests.messages.MessageAssertions.assertFails;
import static io.oriel.tests.messages.MessageAssertions.assertHolds;
import static io.oriel.tests.messages.MessageAssertions.messages;
import static io.oriel.tests.messages.MessageAssertions.next;
import static io.oriel.tests.messages.MessageAssertions.noise;
import static io.oriel.tests.messages.MessageAssertions.previous;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Group;
import io.oriel.Request;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.ReceiveRequest;
import io.oriel.runtime.Status;
import io.oriel.tests.messages.BufferKind.Sample;
import java.lang.foreign.MemorySegment;
import java.nio.IntBuffer;
import org.junit.jupiter.api.Tag;

/** The data of a message arrives whole, on every data path and between all kinds of buffer. */
class TransferTest {
    /** The sizes lie around the limits of an eager frame, of cross-memory attach and of the receive ring. */
    private static final int[] SIZES = {0, 1, 8, 8176, 8177, 16_383, 16_384, 1_100_003};

    @MpiTest
    @OnEveryDataPath
    @Tag("slow")
    void everyPairOfBuffersCarriesEverySize(Communicator world) {
        for (BufferKind from : BufferKind.values()) {
            for (BufferKind to : BufferKind.values()) {
                for (int size : SIZES) {
                    passBlocking(world, from, to, size);
                    passAround(world, from, to, size);
                }
            }
        }
    }

    @MpiTest(ranks = {1, 3, 8})
    void everyRankSendsToTheNext(Communicator world) {
        for (BufferKind kind : BufferKind.values()) {
            for (int size : SIZES) {
                passAround(world, kind, kind, size);
            }
        }
    }

    @MpiTest
    @OnEveryDataPath
    @Tag("slow")
    void tensOfMebibytesArrive(Communicator world) {
        int size = (40 << 20) + 5;
        passBlocking(world, BufferKind.CONFINED, BufferKind.CONFINED, size);
        passBlocking(world, BufferKind.SHARED_HEAP, BufferKind.LONG_ARRAY, size);
        passAround(world, BufferKind.BYTE_ARRAY, BufferKind.CONFINED, size);
    }

    private static void passBlocking(Communicator world, BufferKind from, BufferKind to, int size) {
        MemorySegment data = noise(size, size);
        try (Sample mine = (world.rank() == 0 ? from : to).allocate(size + 16)) {
            if (world.rank() == 0) {
                mine.bytes().copyFrom(data);
                world.send(mine.buffer(), size, BYTE, 1, 5);
                mine.bytes().fill((byte) -1);
            } else {
                assertEquals(new Status(0, 5, size), world.receive(mine.buffer(), size + 8, BYTE, 0, 5));
                assertHolds(data, mine.bytes(), size + " bytes from " + from + " to " + to);
            }
        }
    }

    private static void passAround(Communicator world, BufferKind from, BufferKind to, int size) {
        try (Sample out = from.allocate(size);
                Sample in = to.allocate(size + 16)) {
            out.bytes().copyFrom(noise(world.rank(), size));
            Request send = world.startSend(out.buffer(), size, BYTE, next(world), 6);
            ReceiveRequest receive = world.startReceive(in.buffer(), size + 8, BYTE, previous(world), 6);
            send.await();
            out.bytes().fill((byte) -1);
            assertEquals(new Status(previous(world), 6, size), receive.status());
            assertHolds(noise(previous(world), size), in.bytes(), size + " bytes from " + from + " to " + to);
        }
    }

    @MpiTest
    @OnEveryDataPath
    void derivedTypesDifferOnTheTwoSides(Communicator world) {
        for (BufferKind kind : BufferKind.values()) {
            for (int count : new int[] {6, 60_000}) {
                Datatype[] types = {INT, vector(count / 2, 2, 3, INT), vector(count / 3, 3, 5, INT)};
                for (Datatype sent : types) {
                    for (Datatype received : types) {
                        passTyped(world, kind, count * Integer.BYTES, sent, received);
                    }
                }
            }
        }
    }

    private static void passTyped(Communicator world, BufferKind kind, int bytes, Datatype sent, Datatype received) {
        Datatype type = world.rank() == 0 ? sent : received;
        long count = bytes / type.size();
        MemorySegment laidOut = MemorySegment.ofArray(new byte[2 * bytes]);
        type.unpack(laidOut, count, 0, noise(bytes, bytes));
        try (Sample mine = kind.allocate(2 * bytes)) {
            if (world.rank() == 0) {
                mine.bytes().copyFrom(laidOut);
                world.startSend(mine.buffer(), count, type, 1, 0).await();
            } else {
                assertEquals(
                        count,
                        world.startReceive(mine.buffer(), count, type, 0, 0)
                                .status()
                                .count(type));
                assertHolds(laidOut, mine.bytes(), sent + " as " + received + " in " + kind);
            }
        }
    }

    @MpiTest
    @OnEveryDataPath
    void aLongerMessageIsTruncatedAtTheReceiverOnly(Communicator world) {
        for (BufferKind kind : BufferKind.values()) {
            for (int room : new int[] {0, 24, 100_000}) {
                for (int size : new int[] {room + 1, room + 200_000}) {
                    try (Sample mine = kind.allocate(size)) {
                        if (world.rank() == 0) {
                            mine.bytes().copyFrom(noise(1, size));
                            world.send(mine.buffer(), size, BYTE, 1, 9);
                            continue;
                        }
                        Request receive = world.startReceive(mine.buffer(), room, BYTE, 0, 9);
                        assertFails(
                                ErrorClass.TRUNCATE,
                                "rank 1, startReceive: the message from rank 0 with tag 9 has " + size + " bytes",
                                receive::await);
                        assertHolds(noise(1, size).asSlice(0, room), mine.bytes(), kind + " with room for " + room);
                    }
                }
            }
        }
    }

    @MpiTest(ranks = {1, 3})
    void shortFormsTakeWholeBuffersOfEachType(Communicator world) {
        Object[] sent = {
            new boolean[] {true, false},
            new char[] {'a', '\uffff'},
            new short[] {-3},
            new float[] {1.5f},
            new double[] {2.5}
        };
        Object[] received = {new boolean[2], new char[2], new short[1], new float[1], new double[1]};
        for (int i = 0; i < sent.length; i++) {
            world.send(sent[i], next(world), i);
            world.receive(received[i], previous(world), i);
        }
        assertArrayEquals(sent, received);

        IntBuffer room = IntBuffer.allocate(4);
        world.send(new int[] {7, 8, 9}, next(world), 0);
        Status status = world.receive(room, previous(world), 0);
        assertEquals(IntBuffer.wrap(new int[] {7, 8, 9, 0}), room);
        assertEquals(3, status.count(INT));
        assertEquals(Group.UNDEFINED, status.count(LONG));
    }

    @MpiTest(ranks = {1, 2, 3})
    void sendReceiveCanReplaceItsBuffer(Communicator world) {
        for (BufferKind kind : BufferKind.values()) {
            int size = 3 << 20;
            try (Sample both = kind.allocate(size)) {
                both.bytes().copyFrom(noise(world.rank(), size));
                messages(world)
                        .sendReceive(
                                both.buffer(),
                                size,
                                BYTE,
                                next(world),
                                1,
                                both.buffer(),
                                size,
                                BYTE,
                                previous(world),
                                1);
                assertHolds(noise(previous(world), size), both.bytes(), kind.name());
            }
        }
    }

    @MpiTest
    @OnEveryDataPath
    void aTransferCompletesWhileTheOtherSideIsOutsideOriel(Communicator world) throws Exception {
        int size = 9 << 20;
        for (BufferKind kind :
                new BufferKind[] {BufferKind.BYTE_ARRAY, BufferKind.DIRECT_BUFFER, BufferKind.CONFINED}) {
            for (int waiter = 0; waiter < 2; waiter++) {
                try (Sample mine = kind.allocate(size);
                        FileFlag done = new FileFlag(world)) {
                    boolean sends = world.rank() == 0;
                    mine.bytes().copyFrom(noise(2, sends ? size : 0));
                    Request request = sends
                            ? world.startSend(mine.buffer(), size, BYTE, 1, 0)
                            : world.startReceive(mine.buffer(), size, BYTE, 0, 0);
                    if (world.rank() == waiter) {
                        done.await();
                        request.await();
                    } else {
                        request.await();
                        done.raise();
                    }
                    assertHolds(noise(2, size), mine.bytes(), kind.name());
                }
            }
        }
    }
}
