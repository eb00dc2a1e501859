package io.oriel.lock;

import io.oriel.control.Control;
import io.oriel.lock.FairLock.Claim;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;

/**
 * Keeps lock-all and exclusive locks apart without either contacting every rank: both pass a {@link FairLock} at rank 0,
 * which admits many of one kind or many of the other.
 *
 * <p>A rank that locks exclusively passes once and keeps a <em>lease</em>, so its later locks touch only their target
 * and its own memory. Leaseholders are on a stack, and a lock-all that finds any revokes them: an idle lease at once, a
 * busy one when its rank has no exclusive lock left.
 *
 * <pre>
 *  33        32       31                                   0
 * | revoked | leased | exclusive locks held or being taken |
 * </pre>
 */
final class Gate {
    private static final long LEASED = 1L << 32;
    private static final long REVOKED = 1L << 33;

    private final Targets targets;
    private final FairLock lock;
    private final long ownControl;
    private final Runnable revokeAll = this::revokeAll;

    Gate(Targets targets, FairLock lock, long ownControl) {
        this.targets = targets;
        this.lock = lock;
        this.ownControl = ownControl;
    }

    void enterAll() {
        lock.acquire(home(), Claim.ALL, false, revokeAll);
    }

    void exitAll() {
        FairLock.release(home(), Claim.ALL);
    }

    void enterExclusive(boolean urgent) {
        if ((Raw.getAndAddLong(lease(), 1) & LEASED) == 0) {
            takeLease(urgent);
        }
    }

    void exitExclusive() {
        long idleAndRevoked = LEASED | REVOKED;
        if (Raw.getAndAddLong(lease(), -1) - 1 == idleAndRevoked
                && Raw.compareAndExchangeLong(lease(), idleAndRevoked, 0) == idleAndRevoked) {
            FairLock.release(home(), Claim.LEASE);
        }
    }

    private void takeLease(boolean urgent) {
        lock.acquire(home(), Claim.LEASE, urgent, null);
        long seen;
        do {
            seen = Raw.getLongVolatile(lease());
            if ((seen & LEASED) != 0) {
                // Another thread of this rank got one meanwhile.
                FairLock.release(home(), Claim.LEASE);
                return;
            }
        } while (Raw.compareAndExchangeLong(lease(), seen, seen | LEASED) != seen);

        // The stack holds ranks plus one, so that 0 is its end.
        long top = 0;
        for (long expected = -1; top != expected; ) {
            expected = top;
            Raw.putLongRelease(ownControl + Control.NEXT_LEASEHOLDER, expected);
            top = home().swapWord(
                            Control.LEASEHOLDERS, expected, targets.group().rank() + 1L);
        }
    }

    private void revokeAll() {
        long next = home().readWord(Control.LEASEHOLDERS);
        if (next == 0 || home().swapWord(Control.LEASEHOLDERS, next, 0) != next) {
            return;
        }
        while (next != 0) {
            Target holder = targets.get((int) (next - 1));
            // Read first: once revoked, the rank may take a new lease and link itself anew.
            next = holder.readWord(Control.NEXT_LEASEHOLDER);
            revoke(holder);
        }
    }

    private void revoke(Target holder) {
        long seen = LEASED;
        for (long expected = -1; seen != expected; ) {
            expected = seen;
            seen = holder.swapWord(Control.LEASE, expected, expected == LEASED ? 0 : expected | REVOKED);
        }
        if (seen == LEASED) {
            FairLock.release(home(), Claim.LEASE);
        }
    }

    private long lease() {
        return ownControl + Control.LEASE;
    }

    private Target home() {
        return targets.get(0);
    }
}
