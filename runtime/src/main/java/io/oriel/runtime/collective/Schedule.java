package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.CollectiveMessages;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.runtime.p2p.MessageRequest;
import io.oriel.runtime.p2p.RecvRequest;
import io.oriel.runtime.p2p.ScratchPool;
import io.oriel.runtime.p2p.SendRequest;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in one collective call, as a series of <em>steps</em>. A step copies or combines data, starts sends and receives, and adds
 * further steps with {@link #then}. The next step runs once all transfers so far have ended. A blocking call runs the steps in its own thread, and a
 * {@link CollectiveRequest} runs them for a non-blocking one. One thread uses a schedule at a time.
 *
 * <p>Any send may wait for its receive, so no algorithm relies on buffering. A receive fails unless its message belongs to the same kind of call
 * and has the expected length.
 */
final class Schedule {
    /** A receive of the current step. */
    static final class Incoming {
        private final RecvRequest request;
        private final TypedBuffer buffer;
        private final int source;
        private final boolean mayBeShort;

        private Incoming(RecvRequest request, TypedBuffer buffer, int source, boolean mayBeShort) {
            this.request = request;
            this.buffer = buffer;
            this.source = source;
            this.mayBeShort = mayBeShort;
        }

        /** Returns the part of the buffer that was filled. Only a later step calls it. */
        TypedBuffer data() {
            return buffer.prefix(request.sentBytes());
        }
    }

    private static final class Step {
        final Runnable action;

        @Nullable
        Step next;

        Step(Runnable action, @Nullable Step next) {
            this.action = action;
            this.next = next;
        }
    }

    private record Delivery(TypedBuffer copy, TypedBuffer confined) {}

    private final CommContext context;
    private final CollectiveKind kind;
    private final boolean allowsShortMessages;
    private final boolean blocking;
    private final List<Incoming> receives = new ArrayList<>(1);
    private final List<SendRequest> sends = new ArrayList<>(1);
    private final List<ScratchPool.Block> scratch = new ArrayList<>(0);
    private final List<Delivery> deliveries = new ArrayList<>(0);
    private @Nullable CollectiveMessages messages;

    /** The call's arguments. This is null unless the job is being checked. */
    final @Nullable CollectiveCall call;

    /** The step that is running. Those that are still to run follow it. */
    private Step current = new Step(() -> {}, null);

    /** The step after which {@link #then} inserts. */
    private Step added = current;

    /** @param allowsShortMessages whether a block may also be shorter than its receive buffer */
    Schedule(
            CommContext context,
            CollectiveKind kind,
            boolean allowsShortMessages,
            boolean blocking,
            @Nullable CollectiveCall call) {
        this.call = call;
        this.context = context;
        this.kind = kind;
        this.allowsShortMessages = allowsShortMessages;
        this.blocking = blocking;
    }

    // Algorithms use the following methods.

    int rank() {
        return context.rank();
    }

    int size() {
        return context.size();
    }

    /** Returns the rank at a distance from this one, wrapping around at the ends. */
    int ringNeighbour(long distance) {
        return Math.floorMod(rank() + distance, size());
    }

    /** Adds a step. It follows those that the running step has added before, and whatever they add, and precedes all others. */
    void then(Runnable action) {
        added.next = new Step(action, added.next);
        added = added.next;
    }

    /** Starts a send. The destination may be PROC_NULL. */
    void send(TypedBuffer data, int destination) {
        if (destination != Team.PROC_NULL) {
            sends.add(Objects.requireNonNull(messages).send(data, destination));
        }
    }

    /** Starts receiving a block of the application's data. */
    Incoming receive(TypedBuffer buffer, int source) {
        return receive(buffer, source, allowsShortMessages);
    }

    /** Starts receiving a message whose length this rank does not know. */
    Incoming receiveUpTo(TypedBuffer buffer, int source) {
        return receive(buffer, source, true);
    }

    /** Copies this rank's own block, and returns the part of the receive buffer that it has filled. */
    TypedBuffer copyOwnBlock(TypedBuffer data, TypedBuffer receiveBuffer) {
        checkLength(data.bytes(), receiveBuffer, rank());
        if (call != null) {
            call.inputs.add(data);
        }
        data.copyTo(receiveBuffer);
        return receiveBuffer.prefix(data.bytes());
    }

    void checkLength(long bytes, TypedBuffer receiveBuffer, int source) {
        checkLength(bytes, receiveBuffer, source, allowsShortMessages);
    }

    /** Returns memory that is valid until the last step has run. */
    MemorySegment scratch(long bytes) {
        scratch.add(context.engine().scratch().acquire(bytes));
        return scratch.getLast().memory();
    }

    /** Returns a buffer that the steps may read. In a non-blocking call, that is a copy if only the calling thread may touch the original. */
    TypedBuffer input(TypedBuffer buffer) {
        if (call != null) {
            call.inputs.add(buffer);
        }
        return blocking || !buffer.isConfined() ? buffer : buffer.copyToBounceBuffer();
    }

    /** Does the same for a buffer that the steps may also write. The copy goes back with {@link #deliver}. */
    TypedBuffer output(TypedBuffer buffer) {
        if (call != null) {
            call.outputs.add(buffer);
        }
        if (blocking || !buffer.isConfined()) {
            return buffer;
        }
        deliveries.add(new Delivery(buffer.copyToBounceBuffer(), buffer));
        return deliveries.getLast().copy();
    }

    // The following methods run the schedule.

    void open(int tag, @Nullable Runnable onTransferEnd) {
        messages = new CollectiveMessages(context, tag, kind.id(), onTransferEnd);
    }

    /** Runs all steps in this thread. */
    void run() {
        try {
            while (runStep()) {
                for (int i = 0; i < receives.size(); i++) {
                    receives.get(i).request.awaitEnd();
                }
                for (int i = 0; i < sends.size(); i++) {
                    sends.get(i).awaitEnd();
                }
            }
        } finally {
            giveUp();
        }
    }

    /** Checks the transfers, which have all ended, and runs the next step. It returns false if there is none left. */
    boolean runStep() {
        for (int i = 0; i < receives.size(); i++) {
            verify(receives.get(i));
        }
        for (int i = 0; i < sends.size(); i++) {
            sends.get(i).throwIfFailed();
        }
        receives.clear();
        sends.clear();
        Step next = current.next;
        if (next == null) {
            while (!scratch.isEmpty()) {
                context.engine().scratch().release(scratch.removeLast());
            }
            return false;
        }
        current = next;
        added = next;
        next.action.run();
        return true;
    }

    /** Returns the transfers that the last step has started, with the receives first. */
    List<MessageRequest> transfers() {
        List<MessageRequest> all = new ArrayList<>(receives.size() + sends.size());
        receives.forEach(incoming -> all.add(incoming.request));
        all.addAll(sends);
        return all;
    }

    /** Ends the transfers of a schedule that has failed, so that nothing touches the application's buffers any more. */
    void giveUp() {
        for (int i = 0; i < receives.size(); i++) {
            receives.get(i).request.ensureEnded();
        }
        for (int i = 0; i < sends.size(); i++) {
            sends.get(i).ensureEnded();
        }
    }

    /** Stores the results in the confined buffers, or throws BUFFER if this thread may not. */
    synchronized void deliver() {
        deliveries.forEach(delivery -> delivery.confined().checkStillWritable());
        deliveries.forEach(delivery -> delivery.copy().copyTo(delivery.confined()));
        deliveries.clear();
    }

    private Incoming receive(TypedBuffer buffer, int source, boolean mayBeShort) {
        receives.add(
                new Incoming(Objects.requireNonNull(messages).receive(buffer, source), buffer, source, mayBeShort));
        return receives.getLast();
    }

    private void verify(Incoming incoming) {
        if (incoming.source == Team.PROC_NULL) {
            return;
        }
        if (incoming.request.collectiveId() != kind.id()) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "rank " + incoming.source + " is in "
                            + CollectiveKind.displayNameOf(incoming.request.collectiveId())
                            + " instead; all ranks must make the same collective calls in the same order");
        }
        checkLength(incoming.request.sentBytes(), incoming.buffer, incoming.source, incoming.mayBeShort);
        incoming.request.throwIfFailed();
    }

    private static void checkLength(long bytes, TypedBuffer receiveBuffer, int source, boolean mayBeShort) {
        if (bytes > receiveBuffer.bytes() || (bytes < receiveBuffer.bytes() && !mayBeShort)) {
            throw new OrielException(
                    bytes > receiveBuffer.bytes() ? ErrorClass.TRUNCATE : ErrorClass.NOT_SAME,
                    "rank " + source + " sends " + bytes + " bytes where this rank expects " + receiveBuffer.bytes()
                            + "; the counts and types of a collective must agree");
        }
    }
}
