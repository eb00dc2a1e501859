package io.oriel.rdma.ofi;

import io.oriel.backend.Backend;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.Envelope;
import io.oriel.rdma.Native;
import io.oriel.rdma.ofi.Abi.FiContext2;
import io.oriel.rdma.ofi.Abi.FiOpsMsg;
import io.oriel.rdma.ofi.Abi.FidEp;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * The buffers that wait for messages. A provider fills them in each sender's order, but may report them in another, so
 * a message is held until those with earlier sequence numbers have been delivered. Only the polling thread calls it.
 */
final class Inbox {
    /** A sender's sequence numbers rise by this much, which leaves a bit for {@link #FAREWELL}. */
    static final int STEP = 2;

    /** Marks the empty message with which a sender closes. */
    static final int FAREWELL = 1;

    private static final int BUFFERS = 64;
    private static final int BUFFER_BYTES = Envelope.BYTES + Backend.MAX_MESSAGE_BYTES;

    /** The provider's context, then the buffer, up to a whole cache line. */
    static final int STRIDE = (FiContext2.BYTES + BUFFER_BYTES + 63) & -64;

    private static final class Buffer {
        final long context;
        int sender;
        int sequence;
        int length;

        Buffer(long context) {
            this.context = context;
        }

        long address() {
            return context + FiContext2.BYTES;
        }
    }

    private final Library library;
    private final Envelope envelope;
    private final long endpoint;
    private final MemorySegment receive;
    private final long base;
    private final long descriptor;
    private final Buffer[] buffers;
    private final ArrayDeque<Buffer> idle = new ArrayDeque<>(BUFFERS);
    private final List<Buffer> arrived = new ArrayList<>(BUFFERS);
    private final int[] expected;
    private final AtomicIntegerArray closed;

    Inbox(Library library, Provider provider, Endpoint endpoint, Envelope envelope, int processes) {
        this.library = library;
        this.envelope = envelope;
        this.endpoint = endpoint.handle();
        receive = Library.method(endpoint.handle(), FidEp.MSG, FiOpsMsg.RECV);
        buffers = new Buffer[Math.clamp(provider.maxReceives(), 1, BUFFERS)];
        long bytes = (long) buffers.length * STRIDE;
        base = endpoint.allocate(bytes);
        descriptor = endpoint.registry().registerBuffers(base, bytes);
        for (int index = 0; index < buffers.length; index++) {
            buffers[index] = new Buffer(base + (long) index * STRIDE);
            idle.add(buffers[index]);
        }
        expected = new int[processes];
        closed = new AtomicIntegerArray(processes);
    }

    /** Tells whether a process has said farewell. Any thread may call it. */
    boolean hasClosed(int process) {
        return closed.get(process) != 0;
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
            long result = Native.call(
                    receive, endpoint, buffer.address(), BUFFER_BYTES, descriptor, Abi.FI_ADDR_UNSPEC, buffer.context);
            if (result == -Abi.FI_EAGAIN) {
                return;
            }
            library.check("fi_recv", result);
            idle.removeFirst();
        }
    }

    void received(long context, long length) {
        Buffer buffer = buffer(context);
        buffer.sender = envelope.sender(buffer.address(), length);
        if (buffer.sender == Envelope.STRANGER) {
            idle.add(buffer);
        } else {
            buffer.sequence = Envelope.sequence(buffer.address());
            buffer.length = (int) length - Envelope.BYTES;
            arrived.add(buffer);
        }
    }

    /** Takes back a buffer whose message was too long to be one of the job's, or whose sender has gone. */
    void failed(long context) {
        idle.add(buffer(context));
    }

    /** Delivers the messages whose turn has come. */
    void deliver(Backend.Receiver receiver) {
        int index = 0;
        while (index < arrived.size()) {
            Buffer buffer = arrived.get(index);
            if ((buffer.sequence & ~FAREWELL) != expected[buffer.sender]) {
                index++;
                continue;
            }
            arrived.remove(index);
            index = 0;
            expected[buffer.sender] += STEP;
            idle.add(buffer);
            if ((buffer.sequence & FAREWELL) == 0) {
                receiver.receive(buffer.sender, buffer.address() + Envelope.BYTES, buffer.length);
            } else {
                closed.set(buffer.sender, 1);
            }
        }
        // A message that is merely late has a buffer of its own.
        if (arrived.size() == buffers.length) {
            throw new OrielException(
                    ErrorClass.PROC_FAILED,
                    "a message from rank " + arrived.getFirst().sender + " was lost with a broken connection");
        }
    }

    private Buffer buffer(long context) {
        return buffers[(int) (context - base) / STRIDE];
    }
}
