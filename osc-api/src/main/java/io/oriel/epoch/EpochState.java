package io.oriel.epoch;

import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.listener.WindowListener;
import io.oriel.lock.PassiveTargetLocks;
import io.oriel.lock.TreeLock;
import io.oriel.peer.ActiveCalls;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.SpinLock;
import io.oriel.stats.WaitKind;
import io.oriel.window.state.PscwPartners;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of a window's epochs, which decides what calls are allowed. The protocols behind those
 * calls are in {@link Fence}, {@link Pscw}, {@link Flush} and {@link PassiveTargetLocks}.
 *
 * <p>Any thread may call it. The state changes under a spin lock, and only a fence waits for other ranks while it holds
 * that lock, because every call that needs the lock has to follow the fence anyway. Operations read the state without the lock, because a thread that uses an epoch which another thread
 * opened has synchronised with that thread anyway.
 */
public final class EpochState {
    private enum Access {
        NONE("no access epoch is open"),
        /** A fence opens an epoch only if an operation follows. */
        AFTER_FENCE("no operation has followed the last fence"),
        FENCE("a fence epoch has operations that no fence has closed"),
        START("an epoch opened by start is not yet complete"),
        COMPLETING("another thread is in complete"),
        LOCKS("a lock is held"),
        LOCK_ALL("lockAll is held");

        final String description;

        Access(String description) {
            this.description = description;
        }
    }

    // These constants say how one target, or all of them, is locked.
    private static final byte UNLOCKED = 0;
    private static final byte ACQUIRING = 1;
    private static final byte SHARED = 2;
    private static final byte EXCLUSIVE = 3;
    private static final byte UNCHECKED = 4;

    private final PeerTable peers;
    private final ActiveCalls calls;
    private final @Nullable WindowListener listener;
    private final IdleStrategy idleStrategy;
    private final SpinLock stateLock = new SpinLock();
    private final Fence fence;
    private final Pscw pscw;
    private final PassiveTargetLocks locks;

    /** Whether start waits for the posts. On a shared window it must, because a load or store cannot wait for one. */
    private final boolean startWaits;

    private Access access = Access.NONE;
    private boolean allAccessible;

    /** The number of ranks in the window if all of them are mapped, and otherwise 0. */
    private final int mappedRanks;

    /**
     * The same number while an epoch covers all ranks, and otherwise 0. A flush of a lower rank is only a memory fence.
     */
    private int accessibleMappedRanks;

    private int lockCount;
    private byte lockedAll;
    private RankGroup started = RankGroup.EMPTY;
    private @Nullable RankGroup posted;

    public EpochState(
            PeerTable peers,
            long ownState,
            PscwPartners partners,
            @Nullable TreeLock tree,
            boolean startWaits,
            IdleStrategy idleStrategy) {
        this.peers = peers;
        this.idleStrategy = idleStrategy;
        this.startWaits = startWaits;

        calls = peers.calls();
        listener = peers.listener();

        fence = new Fence(peers, ownState, idleStrategy);
        pscw = new Pscw(peers, partners, idleStrategy);
        locks = new PassiveTargetLocks(peers, ownState, tree, EpochState::heldOn, idleStrategy);
        mappedRanks = listener == null && peers.areAllMapped() ? peers.group().size() : 0;
    }

    /** Throws unless an access epoch covers the target. In an epoch opened by start, it waits for the target's post. */
    public void checkAccessEpoch(WindowPeer target) {
        if (!allAccessible && !target.isInAccessEpoch() && !target.windowPeer().isInAccessEpoch()) {
            checkFirstAccess(target.windowPeer());
        }
    }

    /**
     * Checks that the bytes at a displacement are in range and that an access epoch covers the target. It returns their
     * offset in bytes.
     */
    public long checkAccessEpoch(WindowPeer target, long displacement, int bytes) {
        long offset = target.offset(displacement, 0, bytes);
        checkAccessEpoch(target);
        return offset;
    }

    /** Tells whether an epoch covers every rank, so that no target needs a check of its own. */
    public boolean coversAllRanks() {
        return allAccessible;
    }

    private void checkFirstAccess(WindowPeer target) {
        lockIfLive();
        try {
            if (access == Access.AFTER_FENCE || access == Access.FENCE) {
                access = Access.FENCE;
                setAllAccessible(true);
                return;
            }
            checkReachable(target);
            if (access != Access.START) {
                return;
            }
        } finally {
            stateLock.unlock();
        }
        pscw.awaitPost(target);
        if (listener != null) {
            listener.sawPost(target.rank());
        }

        lockIfLive();
        try {
            // Another thread may have completed the epoch meanwhile.
            checkReachable(target);
            if (access == Access.START) {
                target.setInAccessEpoch(true);
            }
        } finally {
            stateLock.unlock();
        }
    }

    public void fence(boolean noSucceed) {
        lockIfLive();
        try {
            if (access != Access.FENCE) {
                requireNoAccess();
            }
            requireNoExposure();
            setAllAccessible(false);
            peers.confinedGetHint().onCompletion();
            if (listener != null) {
                listener.fencing();
            }
            fence.barrier();
            if (listener != null) {
                listener.fenced();
            }

            access = noSucceed ? Access.NONE : Access.AFTER_FENCE;
        } finally {
            stateLock.unlock();
        }
        peers.throwDeferredErrors();
    }

    public void post(RankGroup origins) {
        lockIfLive();
        try {
            pscw.checkGroup(origins);
            requireNoExposure();
            if (access == Access.FENCE) {
                throw conflict();
            }
            access = access == Access.AFTER_FENCE ? Access.NONE : access;
            posted = origins;
            if (listener != null) {
                listener.posting(origins);
            }
            pscw.post(origins);
        } finally {
            stateLock.unlock();
        }
    }

    public void start(RankGroup group, boolean noCheck) {
        peers.checkLive();
        pscw.checkGroup(group);
        if (noCheck) {
            pscw.connect(group);
        }
        lockIfLive();
        try {
            requireNoAccess();
            access = Access.START;
            started = group;
            pscw.start(group);
            if (listener != null) {
                listener.started();
            }

            if (noCheck) {
                pscw.allowAccess(group);
            }
        } finally {
            stateLock.unlock();
        }
        if (!noCheck && startWaits) {
            pscw.awaitPosts(group);
            peers.checkLive();
            for (int i = 0; listener != null && i < group.size(); i++) {
                listener.sawPost(peers.group().rankOf(group.worldRank(i)));
            }
        }
    }

    public void complete() {
        int call = calls.enter();
        try {
            RankGroup targets = beginComplete();
            try {
                if (listener != null) {
                    listener.completing(targets);
                }
                pscw.complete(targets);
                if (listener != null) {
                    listener.flushed(WindowListener.ALL, true);
                }

            } finally {
                idleStrategy.acquire(stateLock);
                access = Access.NONE;
                stateLock.unlock();
            }
        } finally {
            calls.exit(call);
        }
        peers.stats().recordWait(WaitKind.PSCW);
        peers.throwDeferredErrors();
    }

    private RankGroup beginComplete() {
        lockIfLive();
        try {
            if (access != Access.START) {
                throw syncError("no start is there to match: " + access.description);
            }
            access = Access.COMPLETING;
            peers.confinedGetHint().onCompletion();
            return started;
        } finally {
            stateLock.unlock();
        }
    }

    public void await() {
        RankGroup origins = origins();
        pscw.awaitCompletes(origins);
        endExposure(origins);
    }

    private void endExposure(RankGroup origins) {
        // If the job closed the window meanwhile, the wait may have read memory that has been reused.
        peers.checkLive();
        posted = null;
        if (listener != null) {
            listener.awaited(origins);
        }
    }

    public boolean test() {
        RankGroup origins = origins();
        if (!pscw.allCompleted(origins)) {
            idleStrategy.poll();
            return false;
        }
        endExposure(origins);
        return true;
    }

    public void lock(WindowPeer target, boolean exclusive, boolean noCheck) {
        byte how = noCheck ? UNCHECKED : exclusive ? EXCLUSIVE : SHARED;
        int call = calls.enter();
        try {
            boolean holdsAnother = beginLockEpoch(target);
            if (listener != null) {
                listener.locking(target.rank(), exclusive);
            }

            if (how == EXCLUSIVE) {
                locks.lockExclusive(target, holdsAnother);
            } else if (how == SHARED) {
                locks.lockShared(target, holdsAnother);
            }
            if (listener != null) {
                listener.locked(target.rank(), noCheck ? null : exclusive ? LockType.EXCLUSIVE : LockType.SHARED);
            }

            target.setInAccessEpoch(true);
            // This store comes last, or another thread could unlock the target before its epoch is open.
            VarHandle.releaseFence();
            target.setLockState(how);
        } finally {
            calls.exit(call);
        }
    }

    private static @Nullable LockType heldOn(WindowPeer target) {
        byte how = target.lockState();
        return how == EXCLUSIVE ? LockType.EXCLUSIVE : how == SHARED ? LockType.SHARED : null;
    }

    /** Notes that a rank is about to be locked, and tells whether this rank already holds or awaits another lock. */
    private boolean beginLockEpoch(WindowPeer target) {
        lockIfLive();
        try {
            if (access != Access.LOCKS) {
                requireNoAccess();
                access = Access.LOCKS;
            } else if (target.lockState() != UNLOCKED) {
                throw syncError("rank " + target.rank() + " is locked already; a rank's threads share its locks");
            }
            target.setLockState(ACQUIRING);

            return lockCount++ > 0;
        } finally {
            stateLock.unlock();
        }
    }

    public void unlock(WindowPeer target) {
        int call = calls.enter();
        try {
            peers.checkLive();
            release(target);
        } finally {
            calls.exit(call);
        }
    }

    private void release(WindowPeer target) {
        byte how = endLockEpoch(target);
        if (listener != null) {
            listener.unlocking(target.rank());
        }

        long start = target.hasChannel() && how != UNCHECKED ? peers.stats().waitStart() : 0;
        peers.confinedGetHint().onCompletion();
        if (how != UNCHECKED) {
            peers.completeContexts(target.rank(), false);
        }
        if (how == EXCLUSIVE) {
            locks.unlockExclusive(target);
        } else if (how == SHARED) {
            locks.unlockShared(target);
        } else {
            Flush.target(peers, target, false);
        }
        if (listener != null) {
            listener.flushed(target.rank(), false);
        }

        peers.stats().recordWaitSince(WaitKind.FLUSH, start);
        peers.throwDeferredErrors(target);
        peers.serveIfOwn(target.rank());
    }

    /** Ends the epoch on a target, and returns how the target was locked. */
    private byte endLockEpoch(WindowPeer target) {
        int rank = target.rank();
        idleStrategy.acquire(stateLock);
        try {
            byte how = target.lockState();
            if (how <= ACQUIRING) {
                throw syncError(
                        "rank " + rank + " has no lock to match" + (lockCount > 0 ? "" : ": " + access.description));
            }
            target.setLockState(UNLOCKED);
            target.setInAccessEpoch(false);

            if (--lockCount == 0) {
                access = Access.NONE;
            }
            return how;
        } finally {
            stateLock.unlock();
        }
    }

    public void lockAll(boolean noCheck) {
        int call = calls.enter();
        try {
            lockIfLive();
            try {
                requireNoAccess();
                access = Access.LOCK_ALL;
                lockedAll = ACQUIRING;
            } finally {
                stateLock.unlock();
            }
            if (listener != null) {
                listener.locking(WindowListener.ALL, false);
            }
            if (!noCheck) {
                locks.lockAll();
            }
            if (listener != null) {
                listener.locked(WindowListener.ALL, noCheck ? null : LockType.SHARED);
            }

            setAllAccessible(true);
            VarHandle.releaseFence();
            lockedAll = noCheck ? UNCHECKED : SHARED;
        } finally {
            calls.exit(call);
        }
    }

    public void unlockAll() {
        int call = calls.enter();
        try {
            peers.checkLive();
            releaseAll();
        } finally {
            calls.exit(call);
        }
    }

    private void releaseAll() {
        byte how;
        idleStrategy.acquire(stateLock);
        try {
            how = lockedAll;
            if (how == UNLOCKED || how == ACQUIRING) {
                throw syncError("no lockAll is there to match: " + access.description);
            }
            lockedAll = UNLOCKED;
            setAllAccessible(false);
            access = Access.NONE;
        } finally {
            stateLock.unlock();
        }
        Flush.all(peers, false);
        if (listener != null) {
            listener.flushed(WindowListener.ALL, false);
            listener.unlocking(WindowListener.ALL);
        }

        if (how == SHARED) {
            locks.unlockAll();
        }
        peers.throwDeferredErrors();
    }

    /**
     * Flushes a mapped target without loading its {@link WindowPeer}, which would take most of the flush's time. It
     * returns false if the general path is needed.
     */
    public boolean tryFlushMapped(int rank) {
        if (rank < 0 || rank >= accessibleMappedRanks) {
            return false;
        }
        VarHandle.fullFence();
        return true;
    }

    /**
     * Completes the earlier operations on a target, at the origin only if {@code local} is true.
     *
     * @param table the peers of the window or of one of its contexts, whose operations are meant
     */
    public void flush(PeerTable table, WindowPeer target, boolean local) {
        if (!allAccessible && !target.windowPeer().isInAccessEpoch()) {
            checkReachable(target.windowPeer());
        }
        Flush.target(table, target, local);
        Flush.report(table, target.rank(), local);
    }

    /** Does the same as {@link #flush}, for every target. */
    public void flushAll(PeerTable table, boolean local) {
        table.checkLive();
        if (access == Access.NONE || access == Access.AFTER_FENCE) {
            throw conflict();
        }
        Flush.all(table, local);
        Flush.report(table, WindowListener.ALL, local);
        table.throwDeferredErrors();
    }

    /**
     * Implements {@code Window.sync}. An application that polls its window calls that in the loop, so it also sends
     * open batches and drives progress.
     */
    public void sync() {
        peers.checkLive();
        peers.sendBatches(true);
        idleStrategy.poll();
        peers.stats().recordWait(WaitKind.FLUSH);
        VarHandle.fullFence();
    }

    public void checkAllClosed() {
        whileAllClosed(() -> {});
    }

    /** Checks that no epoch is open, and runs an action during which no thread can open one. */
    public void whileAllClosed(Runnable action) {
        lockIfLive();
        try {
            requireNoAccess();
            requireNoExposure();
            action.run();
        } finally {
            stateLock.unlock();
        }
    }

    /**
     * Waits for any fence, post or start that began before the window was freed, and closes the fence epoch.
     */
    public void closeActiveTarget() {
        idleStrategy.acquire(stateLock);
        setAllAccessible(false);
        stateLock.unlock();
    }

    /** Does the same in a job that has failed, in which other waits throw. */
    public void revoke() {
        stateLock.run(() -> setAllAccessible(false));
    }

    /** Releases the locks that the application still holds, so that no other rank waits for them for ever. */
    public void releaseLocks() {
        if (lockedAll > ACQUIRING) {
            logFailure(this::releaseAll);
        }
        for (WindowPeer target : peers.all()) {
            if (target.lockState() > ACQUIRING) {
                logFailure(() -> release(target));
            }
        }
    }

    /** An unlock may throw an earlier operation's failure, which must not keep the other locks from being released. */
    private void logFailure(Runnable unlock) {
        try {
            unlock.run();
        } catch (OrielException e) {
            // A failed job needs no log entry, because its abort names the cause.
            if (e.errorClass() != ErrorClass.PROC_FAILED) {
                System.getLogger("io.oriel").log(System.Logger.Level.WARNING, "while giving up a lock left held", e);
            }
        }
    }

    private void setAllAccessible(boolean open) {
        allAccessible = open;
        accessibleMappedRanks = open ? mappedRanks : 0;
    }

    private void lockIfLive() {
        idleStrategy.acquire(stateLock);
        if (peers.isFreed()) {
            stateLock.unlock();
            throw peers.refusal();
        }
    }

    private RankGroup origins() {
        peers.checkLive();
        RankGroup origins = posted;
        if (origins == null) {
            throw syncError("no post is there to match");
        }
        return origins;
    }

    private void checkReachable(WindowPeer target) {
        if (access == Access.START) {
            if (started.rankOf(target.worldRank()) == Group.UNDEFINED) {
                throw syncError("rank " + target.rank() + " is not in the group that start was given");
            }
        } else if (!allAccessible && !target.isInAccessEpoch()) {
            throw syncError(
                    "rank " + target.rank() + " is in no access epoch; call fence, start, lock or lockAll first");
        }
    }

    private void requireNoAccess() {
        if (access != Access.NONE && access != Access.AFTER_FENCE) {
            throw conflict();
        }
    }

    private void requireNoExposure() {
        if (posted != null) {
            throw syncError("not allowed while an epoch opened by post has not been waited for");
        }
    }

    private OrielException conflict() {
        return syncError("not allowed while " + access.description);
    }

    private static OrielException syncError(String reason) {
        return new OrielException(ErrorClass.RMA_SYNC, reason);
    }
}
