package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import io.oriel.rdma.MessageHeader;
import io.oriel.rdma.ofi.FabricAbi.FiContext2;
import io.oriel.rdma.ofi.FabricAbi.FiOpsMsg;
import io.oriel.rdma.ofi.FabricAbi.FidEp;
import io.oriel.transport.Worker;
import io.oriel.transport.WorkerId;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * The receive buffers. A provider fills them in the order in which each peer sent, but may report their completions in
 * another order. A message is therefore held until those with earlier sequence numbers have been delivered. Only the
 * thread that drives progress calls this class.
 */
final class RxQueue {
    private static final int BUFFERS = 64;

    /** One receive buffer, with the sender and length of the message in it. */
    private static final class Buffer {
        final long context;

        int sender;

        int length;

        Buffer(long context) {
            this.context = context;
        }

        long address() {
            return context + FiContext2.BYTES;
        }
    }

    private final Libfabric library;
    private final MessageHeader header;
    private final long endpoint;
    private final MemorySegment receive;
    private final long base;
    private final int bufferBytes;
    private final int stride;
    private final long descriptor;
    private final Buffer[] buffers;
    private final ArrayDeque<Buffer> idle = new ArrayDeque<>(BUFFERS);
    private final List<Buffer> arrived = new ArrayList<>(BUFFERS);

    /** The sequence number of each sender's next message, by its worker index and then its world rank. */
    private final int[] @Nullable [] expected = new int[WorkerId.MAX_INDEX + 1][];

    private final AtomicIntegerArray closed;

    RxQueue(Libfabric library, FabricInfo fabricInfo, OfiResources resources, MessageHeader header, int worldSize) {
        this.library = library;
        this.header = header;
        this.endpoint = resources.receiver();
        receive = Libfabric.method(endpoint, FidEp.MSG, FiOpsMsg.RECV);
        buffers = new Buffer[Math.clamp(fabricInfo.maxReceives(), 1, BUFFERS)];
        bufferBytes = MessageHeader.BYTES + fabricInfo.traits().maxMessageBytes();
        stride = stride(fabricInfo);
        long bytes = (long) buffers.length * stride;
        base = resources.allocate(bytes);
        descriptor = resources.registrar().registerBuffers(base, bytes);
        for (int index = 0; index < buffers.length; index++) {
            buffers[index] = new Buffer(base + (long) index * stride);
            idle.add(buffers[index]);
        }

        closed = new AtomicIntegerArray(worldSize);
    }

    /** Returns the size of an entry, which has the provider's context and then the buffer, rounded up to whole cache lines. */
    static int stride(FabricInfo fabricInfo) {
        return (FiContext2.BYTES + MessageHeader.BYTES + fabricInfo.traits().maxMessageBytes() + 63) & -64;
    }

    /** Tells whether a peer's FIN has arrived. Any thread may call it. */
    boolean hasClosed(int worldRank) {
        return closed.get(worldRank) != 0;
    }

    boolean owns(long context) {
        return context >= base && context < base + (long) buffers.length * stride;
    }

    boolean hasIdle() {
        return !idle.isEmpty();
    }

    /** Posts the idle buffers, as many as the provider takes. The caller holds the worker's lock. */
    void post() {
        while (!idle.isEmpty()) {
            Buffer buffer = idle.getFirst();
            long result = NativeCalls.call(
                    receive,
                    endpoint,
                    buffer.address(),
                    bufferBytes,
                    descriptor,
                    FabricAbi.FI_ADDR_UNSPEC,
                    buffer.context);
            if (result == -FabricAbi.FI_EAGAIN) {
                return;
            }
            library.check("fi_recv", result);
            idle.removeFirst();
        }
    }

    void received(long context, long length) {
        Buffer buffer = buffer(context);
        buffer.sender = header.sender(buffer.address(), length);
        if (buffer.sender == MessageHeader.UNAUTHENTICATED) {
            idle.add(buffer);
        } else {

            buffer.length = (int) length - MessageHeader.BYTES;
            arrived.add(buffer);
        }
    }

    /**
     * Takes back a buffer whose receive failed, because the message was too long to be from this job or its sender has
     * exited.
     */
    void failed(long context) {
        idle.add(buffer(context));
    }

    /** Delivers each message whose predecessors have been delivered. */
    void deliver(Worker.Receiver receiver) {
        int index = 0;
        while (index < arrived.size()) {
            Buffer buffer = arrived.get(index);
            if (MessageHeader.hasSequence(
                    buffer.address(), expectedOf(buffer.sender)[WorkerId.worldRank(buffer.sender)])) {
                arrived.remove(index);
                index = 0;
                deliver(buffer, receiver);
            } else {
                index++;
            }
        }
        // A message that is merely late would occupy one of the buffers.
        if (arrived.size() == buffers.length) {
            throw new OrielException(
                    ErrorClass.PROC_FAILED,
                    "a message from rank " + WorkerId.worldRank(arrived.getFirst().sender)
                            + " was lost with a broken connection");
        }
    }

    private void deliver(Buffer buffer, Worker.Receiver receiver) {
        expectedOf(buffer.sender)[WorkerId.worldRank(buffer.sender)]++;

        try {
            if (MessageHeader.isFin(buffer.address())) {
                closed.set(WorkerId.worldRank(buffer.sender), 1);
            } else {
                receiver.receive(buffer.sender, buffer.address() + MessageHeader.BYTES, buffer.length);
            }
        } finally {
            idle.add(buffer);
        }
    }

    private int[] expectedOf(int sender) {
        int[] byRank = expected[WorkerId.index(sender)];
        if (byRank == null) {
            byRank = new int[closed.length()];
            expected[WorkerId.index(sender)] = byRank;
        }
        return byRank;
    }

    private Buffer buffer(long context) {
        return buffers[(int) (context - base) / stride];
    }
}
