package io.oriel.runtime.p2p;

import io.oriel.error.OrielException;
import io.oriel.transport.RemoteMemory;
import org.jspecify.annotations.Nullable;

/**
 * Fetches an offer's data from the sender's memory, with no work by the sender. Where the backend cannot, it leaves the
 * rest to DATA frames. Used under the progress guard only.
 */
final class RendezvousGet implements RemoteMemory.Completion {
    /** Bounds one step, so that a long message does not keep the other services waiting. */
    private static final long PIECE_BYTES = 4 << 20;

    private final RecvRequest receive;
    private final RemoteMemory region;
    private final int process;

    /** The bytes of the read that the backend is carrying out, or 0. */
    private long reading;

    private RendezvousGet(RecvRequest receive, RemoteMemory region, int process) {
        this.process = process;
        this.receive = receive;
        this.region = region;
    }

    static void start(RecvRequest receive, MessagePeer sender, byte[] key) {
        RemoteMemory region;
        try {
            region = sender.link.open(key);
        } catch (OrielException _) {
            // Such as no room for a mapping. If the sender is gone, the wait for its frames will say so.
            receive.accept();
            return;
        }
        RendezvousGet pull = new RendezvousGet(receive, region, sender.process);
        receive.exchange.pullStarted(pull);
        pull.step();
        if (!receive.attended && !receive.hasEnded()) {
            receive.exchange.rouse();
        }
    }

    /** Moves one piece, and tells whether it got anywhere. */
    boolean step() {
        long piece = Math.min(receive.remaining(), PIECE_BYTES);
        if (piece == 0 || region.mappedAddress() != 0) {
            receive.write(region.mappedAddress() + receive.position(), piece);
            proceed();
        } else if (receive.directAddress() == 0 || piece < region.directBytes()) {
            leaveToFrames();
        } else {
            return read(piece);
        }
        return true;
    }

    /** Tells whether the backend is writing to the receive's buffer, for a sender that lives. */
    boolean isReading() {
        return reading > 0 && !receive.exchange.progress.links().hasEnded(process);
    }

    private boolean read(long piece) {
        reading = piece;
        try {
            if (region.tryRead(receive.directAddress(), receive.position(), piece, this)) {
                return true;
            }
        } catch (OrielException _) {
            // Such as a buffer that cannot be registered.
            reading = 0;
            leaveToFrames();
            return true;
        }
        reading = 0;
        receive.exchange.defer(this);
        return false;
    }

    private void leaveToFrames() {
        end();
        receive.accept();
    }

    private void end() {
        region.close();
        receive.exchange.pullEnded(this);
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
            receive.exchange.defer(this);
        } else {
            receive.taken();
            end();
        }
    }
}
