package io.oriel.tests.messages;

import static io.oriel.tests.messages.MessageAssertions.assertFails;
import static io.oriel.tests.messages.MessageAssertions.assertHolds;
import static io.oriel.tests.messages.MessageAssertions.inThreads;
import static io.oriel.tests.messages.MessageAssertions.next;
import static io.oriel.tests.messages.MessageAssertions.noise;
import static io.oriel.tests.messages.MessageAssertions.previous;

import io.oriel.Request;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.runtime.Communicator;
import io.oriel.tests.messages.BufferKind.Sample;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Tests buffers that the application drops or closes while an operation is pending. */
class MessageLifetimeTest {
    private static final int[] SIZES = {64, 3 << 20};

    @MpiTest
    @OnEveryDataPath
    void aReceiveIntoAClosedArenaFails(Communicator world) {
        for (BufferKind kind : new BufferKind[] {BufferKind.CONFINED, BufferKind.SHARED}) {
            for (BufferKind source :
                    new BufferKind[] {BufferKind.BYTE_ARRAY, BufferKind.SHARED_HEAP, BufferKind.DIRECT_BUFFER}) {
                for (int size : SIZES) {
                    Request receive;
                    try (Sample room = kind.allocate(size)) {
                        receive = world.startReceive(room.buffer(), previous(world), 0);
                    }
                    world.barrier();
                    try (Sample data = source.allocate(size)) {
                        world.send(data.buffer(), next(world), 0);
                    }
                    assertFails(ErrorClass.BUFFER, "closed", receive::await);
                }
            }
        }
    }

    @MpiTest
    void aConfinedBufferIsWrittenOnlyByItsOwner(Communicator world) throws Exception {
        try (Sample room = BufferKind.CONFINED.allocate(64)) {
            Request receive = world.startReceive(room.buffer(), previous(world), 0);
            world.send(noise(3, 64), next(world), 0);
            inThreads(1, _ -> assertFails(ErrorClass.BUFFER, "another thread", receive::await));
            assertHolds(noise(3, 0), room.bytes(), "the buffer before its owner waits");
            receive.await();
            assertHolds(noise(3, 64), room.bytes(), "the buffer");
        }
    }

    @MpiTest
    void aSendFromAConfinedArenaSurvivesItsClose(Communicator world) {
        int size = 3 << 20;
        Request send;
        try (Sample data = BufferKind.CONFINED.allocate(size)) {
            data.bytes().copyFrom(noise(4, size));
            send = world.startSend(data.buffer(), next(world), 0);
        }
        world.barrier();
        byte[] room = new byte[size];
        world.receive(room, previous(world), 0);
        send.await();
        assertHolds(noise(4, size), MemorySegment.ofArray(room), "the message");
    }

    @MpiTest
    void aSendFromAClosedSharedArenaFailsOnBothSides(Communicator world) {
        int size = 3 << 20;
        Request send;
        try (Sample data = BufferKind.SHARED.allocate(size)) {
            send = world.startSend(data.buffer(), next(world), 0);
        }
        world.barrier();
        assertFails(
                ErrorClass.OTHER,
                "rank " + previous(world) + " failed while it was sending",
                () -> world.receive(new byte[size], previous(world), 0));
        assertFails(ErrorClass.BUFFER, "closed", send::await);
    }

    @MpiTest
    void aDroppedRequestKeepsItsBuffer(Communicator world) {
        int size = 3 << 20;
        world.startSend(Arena.ofAuto().allocate(size).copyFrom(noise(5, size)), next(world), 0);
        world.startReceive(Arena.ofAuto().allocate(size), previous(world), 1);
        System.gc();
        world.barrier();
        MemorySegment room = Arena.ofAuto().allocate(size);
        world.receive(room, previous(world), 0);
        world.send(room, next(world), 1);
        assertHolds(noise(5, size), room, "the message");
    }
}
