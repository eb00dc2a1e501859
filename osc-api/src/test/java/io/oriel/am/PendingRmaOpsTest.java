package io.oriel.am;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.CoreFixture;
import io.oriel.transport.BouncePool;
import io.oriel.transport.RemoteMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PendingRmaOpsTest {
    /** A read or write that the transport has accepted. */
    private record Started(long address, long bytes, RemoteMemory.Completion completion) {}

    private final List<Started> started = new ArrayList<>();
    private final BlockingError errors = new BlockingError();
    private final AmEndpoints endpoints = new AmEndpoints(new CoreFixture(2).core(0));
    private final PendingRmaOps ops = endpoints.openChannel(1, () -> 9).rmaOps();
    private final RemoteMemory remote = CoreFixture.standIn(
            RemoteMemory.class,
            (method, arguments) -> method.equals("allowsRma")
                    || started.add(new Started(
                            (long) arguments[1], (long) arguments[3], (RemoteMemory.Completion) arguments[4])));

    @Test
    void aSequenceIsCompleteOnlyWithAllEarlierTransfers() {
        MemorySegment buffer = Arena.ofAuto().allocate(8);
        transfer(true, buffer);
        transfer(true, buffer);
        long both = ops.lastSequence();
        transfer(true, buffer);
        started.get(1).completion().completed(null);
        assertFalse(ops.isComplete(both));
        started.get(0).completion().completed(null);
        assertTrue(ops.isComplete(both));
        assertEquals(1, endpoints.pendingOperations());
        assertEquals(buffer.address(), started.get(2).address());
    }

    @Test
    void aLongArrayIsReadInPiecesThroughBounceBuffers() {
        byte[] array = new byte[BouncePool.MAX_BYTES + 1];
        assertEquals(BouncePool.MAX_BYTES, transfer(false, array));
        Started read = started.getFirst();
        UnsafeMemory.ALL.asSlice(read.address(), read.bytes()).fill((byte) 5);
        read.completion().completed(null);
        assertEquals(5, array[BouncePool.MAX_BYTES - 1]);
        assertEquals(0, array[BouncePool.MAX_BYTES]);
    }

    @Test
    void aWriteOfAnArrayLeavesTheArrayFreeAtOnce() {
        transfer(true, new byte[] {7});
        ops.awaitBuffers();
        assertFalse(ops.isIdle());
        assertEquals(7, UnsafeMemory.getByte(started.getFirst().address()));
    }

    @Test
    void aTransferThatCannotStartReportsToItsSink() {
        RemoteMemory unreachable = CoreFixture.standIn(RemoteMemory.class, (method, _) -> {
            if (method.equals("allowsRma")) {
                return true;
            }
            throw new OrielException(ErrorClass.OTHER, "unreachable");
        });
        ops.transfer(true, unreachable, 0, TypedBuffer.source(new byte[1], 1, Datatype.BYTE), 0, 1, errors);
        assertTrue(ops.isIdle());
        assertEquals(
                "unreachable",
                assertThrows(OrielException.class, errors::throwIfPresent).reason());
    }

    private long transfer(boolean write, Object buffer) {
        long bytes = Buffers.byteSize(buffer);
        return ops.transfer(write, remote, 0, TypedBuffer.destination(buffer, bytes, Datatype.BYTE), 0, bytes, errors);
    }
}
