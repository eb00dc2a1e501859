package io.oriel.runtime.p2p;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.BouncePool;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RegistrationCache;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.RmaResources;
import io.oriel.transport.Transport;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Reads the data of a rendezvous message from the sender's buffer or from its {@link Staging}. If the transport cannot write to the receive
 * buffer, the data passes through bounce buffers, several of which are in flight. If it cannot read at all, the receive asks for the rest as
 * DATA frames. The caller holds the progress lock.
 */
final class RendezvousGet {
    /** This limit bounds one step, so that a long message does not keep the other message handlers waiting. */
    private static final long FRAGMENT_BYTES = 4 << 20;

    private static final int MAX_BOUNCED_READS = 4;

    private final class Read implements RemoteMemory.Completion {
        final long bytes;
        final BouncePool.@Nullable BounceBuffer bounceBuffer;
        boolean ended;

        @Nullable
        OrielException failure;

        Read(long bytes, BouncePool.@Nullable BounceBuffer bounceBuffer) {
            this.bytes = bytes;
            this.bounceBuffer = bounceBuffer;
        }

        @Override
        public void completed(@Nullable OrielException failure) {
            this.failure = failure;
            ended = true;
            defer();
        }
    }

    private final RecvRequest receive;
    private final RemoteMemory remoteMemory;
    private final MessagePeer sender;
    private final RmaResources resources;
    private final UnexpectedMessage message;
    private final ArrayDeque<Read> reads = new ArrayDeque<>(MAX_BOUNCED_READS);
    private RegistrationCache.@Nullable Entry registration;

    /** The position up to which reads have been started. */
    private long issued;

    /** The position that the sender knows to be consumed. */
    private long reported;

    /** The receive fails only once no read is in flight, because the application may then free its buffer. */
    private @Nullable OrielException failure;

    private boolean hasSenderEnded;
    private boolean deferred;
    private boolean fallsBack;
    private boolean ended;

    private RendezvousGet(RecvRequest receive, RemoteMemory remoteMemory, UnexpectedMessage message) {
        this.receive = receive;
        this.remoteMemory = remoteMemory;
        this.message = message;
        sender = message.sender;
        resources = sender.resources;
        // Within a node, DATA frames let both ranks copy at once, where a bounce buffer would leave both copies to this
        // one.
        fallsBack = remoteMemory.mappedAddress() == 0
                && (receive.remaining() < resources.capabilities().rmaThreshold()
                        || (receive.rmaAddress() == 0 && !sender.usesNetwork));
    }

    /** Returns a get that has yet to be {@linkplain #start started}, or null if the sender's memory cannot be reached. */
    static @Nullable RendezvousGet of(RecvRequest receive, UnexpectedMessage message) {
        try {
            return message.key.length == 0
                    ? null
                    : new RendezvousGet(receive, message.sender.unpack(message.key), message);
        } catch (OrielException _) {
            // One cause is a lack of room for a mapping. If the sender has exited, the wait for its DATA frames will
            // report that.
            return null;
        }
    }

    void start() {
        receive.p2p.setActive(this, true);
        step();
        if (!receive.blocking && !ended) {
            receive.p2p.core.endpoints().signalProgressThreads();
        }
    }

    void onReady(long position) {
        message.ready = position;
        step();
    }

    void fail(OrielException reason) {
        failure = reason;
        step();
    }

    /** Ends the wait for chunks that will never be staged. The sender's last frames have had one tick to arrive. */
    void failIfSenderHasEnded() {
        if (message.ready < message.bytes && hasSenderEnded) {
            fail(new OrielException(
                    ErrorClass.PROC_FAILED,
                    "rank " + sender.worldRank + " has ended while it was sending the message"));
        }
        hasSenderEnded = receive.p2p.core.endpoints().hasEnded(sender.worldRank);
    }

    /** Makes the next poll take a step. */
    void defer() {
        if (!deferred && !ended) {
            deferred = true;
            receive.p2p.defer(this);
        }
    }

    /** Takes the step that was deferred, and tells whether it made progress. */
    boolean resume() {
        deferred = false;
        long before = issued + receive.position();
        step();
        return ended || issued + receive.position() != before;
    }

    /** Tells whether the transport is writing to the receive buffer, and the sender is alive. */
    boolean isReading() {
        return reads.stream().anyMatch(read -> !read.ended && read.bounceBuffer == null)
                && !receive.p2p.core.endpoints().hasEnded(sender.worldRank);
    }

    private void step() {
        if (ended) {
            return;
        }
        retireReads();

        if (remoteMemory.mappedAddress() != 0) {
            copyMapped();
        } else {
            startReads();
        }
        if (reads.isEmpty() && (fallsBack || receive.remaining() == 0)) {
            end();
            return;
        }
        if (message.stagingCapacity > 0
                && message.ready < message.bytes
                && message.stagingCapacity < message.bytes
                && receive.position() - reported >= message.stagingCapacity / 4) {
            reported = receive.position();
            sender.queue.add(new ControlFrame(FrameFormat.CONSUMED, message.id, reported, 0, true));
        }
    }

    private void retireReads() {
        while (!reads.isEmpty() && reads.getFirst().ended) {
            Read read = reads.removeFirst();
            failure = failure == null ? read.failure : failure;
            if (failure == null && read.bounceBuffer == null) {
                receive.advance(read.bytes);
            } else if (failure == null && read.bounceBuffer != null) {
                receive.write(read.bounceBuffer.address(), read.bytes);
            }
            if (read.bounceBuffer != null) {
                resources.bouncePool().release(read.bounceBuffer);
            }
        }
        if (failure != null && reads.isEmpty()) {
            receive.fail(failure);
        }
    }

    private void copyMapped() {
        long bytes = nextBytes(FRAGMENT_BYTES);
        receive.write(remoteMemory.mappedAddress() + nextOffset(), bytes);
        issued += bytes;
        if (nextBytes(1) > 0) {
            defer();
        }
    }

    private void startReads() {
        boolean isDirect = receive.rmaAddress() != 0;
        while (!fallsBack && failure == null && nextBytes(1) > 0 && reads.size() < MAX_BOUNCED_READS) {
            long bytes = nextBytes(isDirect ? FRAGMENT_BYTES : BouncePool.MAX_BYTES);
            BouncePool.BounceBuffer bounceBuffer =
                    isDirect ? null : resources.bouncePool().acquire((int) bytes);
            if (!remoteMemory.allowsRma() || (isDirect ? !register() : bounceBuffer == null)) {
                fallsBack = reads.isEmpty();
            } else if (read(bytes, bounceBuffer)) {
                if (isDirect && reads.getLast().ended) {
                    // The transport has copied within the call.
                    return;
                }
                continue;
            }
            if (bounceBuffer != null) {
                resources.bouncePool().release(bounceBuffer);
            }
            return;
        }
    }

    private boolean read(long bytes, BouncePool.@Nullable BounceBuffer bounceBuffer) {
        var read = new Read(bytes, bounceBuffer);
        MemoryRegion region = bounceBuffer != null
                ? bounceBuffer.region()
                : registration == null ? MemoryRegion.NONE : registration.region();
        long address =
                bounceBuffer != null ? bounceBuffer.address() : receive.rmaAddress() + issued - receive.position();
        try {
            if (remoteMemory.tryRead(region, address, nextOffset(), bytes, read)) {
                reads.add(read);
                issued += bytes;
                return true;
            }
            defer();
        } catch (OrielException _) {
            fallsBack = true;
        }
        return false;
    }

    /** Returns how many of the next bytes are ready and lie side by side at the sender, up to a limit. */
    private long nextBytes(long limit) {
        long wanted = receive.remaining() == 0 ? 0 : receive.position() + receive.remaining();
        long bytes = Math.clamp(Math.min(message.ready, wanted) - issued, 0, limit);
        long capacity = message.stagingCapacity;
        return capacity == 0 ? bytes : Math.min(bytes, capacity - issued % capacity);
    }

    private long nextOffset() {
        return message.offset + (message.stagingCapacity == 0 ? issued : issued % message.stagingCapacity);
    }

    /** Registers the rest of the receive buffer if the transport needs that, and returns false if it cannot. */
    private boolean register() {
        if (registration == null && resources.capabilities().registersLocalMemory()) {
            registration = resources
                    .local()
                    .acquire(
                            receive.destination(),
                            receive.rmaAddress(),
                            receive.remaining(),
                            Transport.Access.READ_WRITE,
                            true);
            return registration != null;
        }
        return true;
    }

    private void end() {
        ended = true;
        sender.keep(message.key, remoteMemory);
        if (registration != null) {
            registration.release();
        }
        receive.p2p.setActive(this, false);
        if (receive.remaining() == 0) {
            receive.sendFin();
        } else {
            receive.sendCts();
        }
    }
}
