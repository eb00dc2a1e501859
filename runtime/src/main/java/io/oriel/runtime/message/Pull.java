package io.oriel.runtime.message;

import io.oriel.backend.Link;
import io.oriel.backend.Region;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/**
 * Fetches an offer's data from the sender's memory, with no work by the sender. Where the backend cannot, it leaves the
 * rest to DATA frames. Used under the progress guard only.
 */
final class Pull implements Region.Completion {
    /** Bounds one step, so that a long message does not keep the other services waiting. */
    private static final long PIECE_BYTES = 4 << 20;

    private final Receive receive;
    private final Region region;
    private long reading;

    private Pull(Receive receive, Region region) {
        this.receive = receive;
        this.region = region;
    }

    static void start(Receive receive, Link link, byte[] key) {
        Region region;
        try {
            region = link.open(key);
        } catch (OrielException _) {
            // Such as no room for a mapping. If the sender is gone, the wait for its frames will say so.
            receive.accept();
            return;
        }
        receive.exchange.pullStarted();
        new Pull(receive, region).step();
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
            receive.exchange.pullEnded();
            receive.accept();
        } else {
            reading = piece;
            if (!region.tryRead(receive.directAddress(), receive.position(), piece, this)) {
                receive.exchange.defer(this);
                return false;
            }
        }
        return true;
    }

    @Override
    public void completed(@Nullable OrielException failure) {
        if (failure == null) {
            receive.advance(reading);
        } else {
            receive.fail(failure);
        }
        proceed();
    }

    private void proceed() {
        if (receive.remaining() > 0) {
            receive.exchange.defer(this);
        } else {
            receive.taken();
            receive.exchange.pullEnded();
        }
    }
}
