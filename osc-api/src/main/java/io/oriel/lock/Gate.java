package io.oriel.lock;

import io.oriel.control.Control;
import io.oriel.lock.FairLock.Claim;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.BiasedGuard;
import io.oriel.progress.Waiting;
import java.lang.invoke.VarHandle;

/**
 * Keeps lock-all and exclusive locks apart without either contacting every rank: both pass a {@link FairLock} at rank 0,
 * which admits many of one kind or many of the other.
 *
 * <p>A rank that keeps locking exclusively stays past the gate with a <em>lease</em>, so its later locks touch only their
 * target and its own memory. Leaseholders are on a stack, and a lock-all that finds any revokes them: an idle lease at
 * once, a busy one when its rank has no exclusive lock left. A rank's first few leases are born revoked and never get on
 * the stack, so a lock-all contacts no rank that has locked only now and then.
 *
 * <p>Using a lease takes no atomic of its own. The rank writes its count of exclusive locks, updates the target's lock
 * word, which is a fence, and then reads its lease; a revoker marks the lease and then reads the count. So at least one
 * sees the other.
 */
final class Gate {
    private static final long NO_LEASE = 0;
    private static final long LEASED = 1;

    /** A revoker is looking at the count, and is about to say which of the other states holds. */
    private static final long IN_QUESTION = 2;

    /** Valid until the count is next 0, when its rank gives it back. */
    private static final long REVOKED = 3;

    /** The link of a rank that is on the stack, and has yet to learn who is below it. So a push never has to retry. */
    private static final long UNLINKED = -1;

    /** Revoking a lease takes about as many round trips as passing the gate this often. */
    static final int PASSES_BEFORE_A_LEASE = 2;

    private final Targets targets;
    private final FairLock lock;
    private final Holders holders;
    private final long ownControl;
    private final BiasedGuard guard;
    private final Waiting waiting;
    private final Runnable revokeAll = this::revokeAll;

    /** Exclusive locks held or being taken. Under the guard; the control block has a copy. */
    private long exclusiveLocks;

    /** Since the last lasting lease. Racy: it only decides when the next comes. */
    private int passes;

    Gate(Targets targets, FairLock lock, Holders holders, long ownControl, BiasedGuard guard, Waiting waiting) {
        this.targets = targets;
        this.lock = lock;
        this.holders = holders;
        this.ownControl = ownControl;
        this.guard = guard;
        this.waiting = waiting;
    }

    void enterAll() {
        lock.acquire(home(), Claim.ALL, false, revokeAll);
        holders.add(home(), Claim.ALL);
    }

    void exitAll() {
        holders.remove(home(), Claim.ALL);
        FairLock.release(home(), Claim.ALL);
    }

    /** Changes the count of exclusive locks, under the guard. */
    void countExclusive(int change) {
        exclusiveLocks += change;
        Raw.putLongRelease(ownControl + Control.EXCLUSIVE_LOCKS, exclusiveLocks);
    }

    /** Tells whether it is worth finding out if this rank {@link #isLeased}. */
    boolean seemsLeased() {
        return lease() != NO_LEASE;
    }

    /** Tells, after the count was raised and a fence, whether this rank has a lease. */
    boolean isLeased() {
        return lease() == LEASED || settledLease() != NO_LEASE;
    }

    /** Changes the count, with a fence, for a caller that does not have the guard. */
    void recountExclusive(int change) {
        guard.lock();
        countExclusive(change);
        guard.unlock();
        VarHandle.fullFence();
    }

    /**
     * Gets a lease, for a lock that is counted. The lock does not count while it waits: it would keep another thread's
     * lease from a lock-all that is ahead of it in the line.
     */
    void takeLease(boolean urgent) {
        recountExclusive(-1);
        yieldIfRevoked();
        lock.acquire(home(), Claim.LEASE, urgent, null);
        recountExclusive(1);
        long state = passes < PASSES_BEFORE_A_LEASE ? REVOKED : LEASED;
        do {
            if (isLeased()) {
                // Another thread of this rank got one meanwhile, which the count now keeps valid.
                FairLock.release(home(), Claim.LEASE);
                return;
            }
        } while (Raw.compareAndExchangeLong(ownControl + Control.LEASE, NO_LEASE, state) != NO_LEASE);
        holders.add(home(), Claim.LEASE);
        if (state == REVOKED) {
            passes++;
            return;
        }
        passes = 0;
        // The stack holds ranks plus one, so that 0 is its end.
        Raw.putLongRelease(ownControl + Control.NEXT_LEASEHOLDER, UNLINKED);
        long below = home().exchangeWord(Control.LEASEHOLDERS, targets.group().rank() + 1L);
        Raw.putLongRelease(ownControl + Control.NEXT_LEASEHOLDER, below);
    }

    /** Gives back a lease that was revoked and is now idle, after the count was lowered and a fence. */
    void yieldIfRevoked() {
        if (lease() != LEASED && settledLease() == REVOKED && endIdleLease()) {
            holders.remove(home(), Claim.LEASE);
            FairLock.release(home(), Claim.LEASE);
        }
    }

    private boolean endIdleLease() {
        guard.lock();
        try {
            return exclusiveLocks == 0
                    && Raw.compareAndExchangeLong(ownControl + Control.LEASE, REVOKED, NO_LEASE) == REVOKED;
        } finally {
            guard.unlock();
        }
    }

    private void revokeAll() {
        long next = home().readWord(Control.LEASEHOLDERS) == 0 ? 0 : home().exchangeWord(Control.LEASEHOLDERS, 0);
        while (next != 0) {
            Target holder = targets.get((int) (next - 1));
            // Read first: once revoked, the rank may take a new lease and link itself anew.
            next = linkOf(holder);
            holder.swapWord(Control.LEASE, LEASED, IN_QUESTION);
            boolean idle = holder.readWord(Control.EXCLUSIVE_LOCKS) == 0;
            holder.swapWord(Control.LEASE, IN_QUESTION, idle ? NO_LEASE : REVOKED);
            if (idle) {
                holders.remove(home(), Claim.LEASE, holder.rank());
                FairLock.release(home(), Claim.LEASE);
            }
        }
    }

    private long linkOf(Target holder) {
        for (long wait = 0; ; wait = waiting.pauseBriefly(wait)) {
            long link = holder.readWord(Control.NEXT_LEASEHOLDER);
            if (link != UNLINKED) {
                return link;
            }
        }
    }

    private long settledLease() {
        for (long wait = 0; ; wait = waiting.pauseBriefly(wait)) {
            long lease = lease();
            if (lease != IN_QUESTION) {
                return lease;
            }
        }
    }

    private long lease() {
        return Raw.getLongVolatile(ownControl + Control.LEASE);
    }

    private Target home() {
        return targets.get(0);
    }
}
