package io.oriel.runtime.p2p;

import io.oriel.error.OrielException;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RegistrationCache;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.RmaResources;
import io.oriel.transport.Transport;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads the data of a rendezvous message from the sender's memory, with no work by the sender. If the transport cannot,
 * the receive asks for the rest as DATA frames. The caller holds the progress lock.
 */
final class RendezvousGet implements RemoteMemory.Completion {
    /** This limit bounds one step, so that a long message does not keep the other message handlers waiting. */
    private static final long FRAGMENT_BYTES = 4 << 20;

    private final RecvRequest receive;
    private final RemoteMemory remoteMemory;
    private final int worldRank;
    private final RmaResources resources;

    /** The offset of the data in the sender's region. */
    private final long offset;

    private RegistrationCache.@Nullable Entry registration;

    /** The size of the read that the transport is carrying out, or 0. */
    private long reading;

    private RendezvousGet(RecvRequest receive, RemoteMemory remoteMemory, MessagePeer sender, long offset) {
        worldRank = sender.worldRank;
        resources = sender.resources;
        this.offset = offset;
        this.receive = receive;
        this.remoteMemory = remoteMemory;
    }

    /** @param keyAndOffset the key of the sender's region, followed by the offset of the data in it */
    static void start(RecvRequest receive, MessagePeer sender, byte[] keyAndOffset) {
        if (keyAndOffset.length <= Long.BYTES) {
            receive.sendCts();
            return;
        }
        byte[] key = Arrays.copyOf(keyAndOffset, keyAndOffset.length - Long.BYTES);
        long offset =
                ByteBuffer.wrap(keyAndOffset).order(ByteOrder.nativeOrder()).getLong(key.length);
        RemoteMemory remoteMemory;
        try {
            remoteMemory = sender.endpoint.unpackKey(key);
        } catch (OrielException _) {
            // One cause is a lack of room for a mapping. If the sender has exited, the wait for its DATA frames will
            // report that.
            receive.sendCts();
            return;
        }
        RendezvousGet get = new RendezvousGet(receive, remoteMemory, sender, offset);
        receive.p2p.getStarted(get);
        get.step();
        if (!receive.blocking && !receive.hasEnded()) {
            receive.p2p.core.endpoints().signalProgressThreads();
        }
    }

    /** Moves one fragment, and tells whether it made progress. */
    boolean step() {
        long fragment = Math.min(receive.remaining(), FRAGMENT_BYTES);
        if (fragment == 0 || remoteMemory.mappedAddress() != 0) {
            receive.write(remoteMemory.mappedAddress() + offset + receive.position(), fragment);
            proceed();
        } else if (receive.rmaAddress() == 0
                || fragment < resources.capabilities().rmaThreshold()
                || !remoteMemory.allowsRma()
                || !register()) {
            fallBackToDataFrames();
        } else {
            return read(fragment);
        }
        return true;
    }

    /** Tells whether the transport is writing to the receive buffer, and the sender is alive. */
    boolean isReading() {
        return reading > 0 && !receive.p2p.core.endpoints().hasEnded(worldRank);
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

    private boolean read(long fragment) {
        reading = fragment;
        try {
            if (remoteMemory.tryRead(
                    registration == null ? MemoryRegion.NONE : registration.region(),
                    receive.rmaAddress(),
                    offset + receive.position(),
                    fragment,
                    this)) {
                return true;
            }
        } catch (OrielException _) {

            reading = 0;
            fallBackToDataFrames();
            return true;
        }
        reading = 0;
        receive.p2p.defer(this);
        return false;
    }

    private void fallBackToDataFrames() {
        end();
        receive.sendCts();
    }

    private void end() {
        remoteMemory.close();
        if (registration != null) {
            registration.release();
        }
        receive.p2p.getEnded(this);
    }

    @Override
    public void completed(@Nullable OrielException failure) {
        if (failure == null) {
            receive.advance(reading);
        } else {
            receive.fail(failure);
        }
        reading = 0;
        proceed();
    }

    private void proceed() {
        if (receive.remaining() > 0) {
            receive.p2p.defer(this);
        } else {
            receive.sendFin();
            end();
        }
    }
}
