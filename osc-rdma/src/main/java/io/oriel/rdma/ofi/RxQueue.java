package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import io.oriel.rdma.MessageHeader;
import io.oriel.rdma.ofi.FabricAbi.FiContext2;
import io.oriel.rdma.ofi.FabricAbi.FiOpsMsg;
import io.oriel.rdma.ofi.FabricAbi.FidEp;
import io.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * The buffers that wait for messages. A provider fills them in each sender's order, but may report them in another, and
 * other messages come by the {@link Lanes}. So a message is held until those with earlier sequence numbers have been
 * delivered. Only the polling thread calls it.
 */
final class RxQueue {
    private static final int BUFFERS = 64;
    private static final int BUFFER_BYTES = MessageHeader.BYTES + Transport.MAX_MESSAGE_BYTES;

    /** The provider's context, then the buffer, up to a whole cache line. */
    static final int STRIDE = (FiContext2.BYTES + BUFFER_BYTES + 63) & -64;

    /** One of the provider's buffers, or with no context a lane's slot; and the message in it. */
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
    private final long descriptor;
    private final Buffer[] buffers;
    private final ArrayDeque<Buffer> idle = new ArrayDeque<>(BUFFERS);
    private final List<Buffer> arrived = new ArrayList<>(BUFFERS);
    private final int[] expected;
    private final AtomicIntegerArray closed;

    RxQueue(Libfabric library, FabricInfo fabricInfo, OfiResources resources, MessageHeader header, int worldSize) {

        this.library = library;
        this.header = header;
        this.endpoint = resources.endpoint();
        receive = Libfabric.method(resources.endpoint(), FidEp.MSG, FiOpsMsg.RECV);
        buffers = new Buffer[Math.clamp(fabricInfo.maxReceives(), 1, BUFFERS)];
        long bytes = (long) buffers.length * STRIDE;
        base = resources.allocate(bytes);
        descriptor = resources.registrar().registerBuffers(base, bytes);
        for (int index = 0; index < buffers.length; index++) {
            buffers[index] = new Buffer(base + (long) index * STRIDE);
            idle.add(buffers[index]);
        }
        expected = new int[worldSize];
        closed = new AtomicIntegerArray(worldSize);
    }

    /** Tells whether a process has said farewell. Any thread may call it. */
    boolean hasClosed(int worldRank) {
        return closed.get(worldRank) != 0;
    }

    boolean owns(long context) {
        return context >= base && context < base + (long) buffers.length * STRIDE;
    }

    boolean hasIdle() {
        return !idle.isEmpty();
    }

    /** Hands the idle buffers to the provider, as far as it takes them. The caller holds the backend's lock. */
    void post() {
        while (!idle.isEmpty()) {
            Buffer buffer = idle.getFirst();
            long result = NativeCalls.call(
                    receive,
                    endpoint,
                    buffer.address(),
                    BUFFER_BYTES,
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

    /** Takes back a buffer whose message was too long to be one of the job's, or whose sender has gone. */
    void failed(long context) {
        idle.add(buffer(context));
    }

    /** Delivers the messages whose turn has come. */
    void deliver(Transport.Receiver receiver) {
        int index = 0;
        while (index < arrived.size()) {
            Buffer buffer = arrived.get(index);
            if (MessageHeader.hasSequence(buffer.address(), expected[buffer.sender])) {
                arrived.remove(index);
                index = 0;
                deliver(buffer, receiver);
            } else {
                index++;
            }
        }
        // A message that is merely late has a buffer of its own.
        if (arrived.size() == buffers.length) {
            throw new OrielException(
                    ErrorClass.PROC_FAILED,
                    "a message from rank " + arrived.getFirst().sender + " was lost with a broken connection");
        }
    }

    private void deliver(Buffer buffer, Transport.Receiver receiver) {
        expected[buffer.sender]++;

        try {
            if (MessageHeader.isFin(buffer.address())) {
                closed.set(buffer.sender, 1);
            } else {
                receiver.receive(buffer.sender, buffer.address() + MessageHeader.BYTES, buffer.length);
            }
        } finally {
            idle.add(buffer);
        }
    }

    private Buffer buffer(long context) {
        return buffers[(int) (context - base) / STRIDE];
    }
}
