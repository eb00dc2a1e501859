package io.oriel.epoch;

import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.am.AmEndpoint;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.lock.PassiveTargetLocks;
import io.oriel.lock.TreeLock;
import io.oriel.peer.ActiveCalls;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.BiasedGuard;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WaitKind;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Which epochs a window has open, and so which calls it takes. The protocols are elsewhere.
 *
 * <p>Any thread may call it. State changes under a guard, which only a fence holds while it waits. Operations read the
 * state without it: a thread that uses another's epoch has synchronised with that thread anyway.
 */
public final class EpochState {
    private enum Access {
        NONE("no access epoch is open"),
        /** A fence opens an epoch only if an operation follows. */
        AFTER_FENCE("no operation has followed the last fence"),
        FENCE("a fence epoch has operations that no fence has closed"),
        START("an epoch opened by start is not yet complete"),
        LOCKS("a lock is held"),
        LOCK_ALL("lockAll is held");

        final String description;

        Access(String description) {
            this.description = description;
        }
    }

    // How a target, or all of them, is locked. Bytes, as there is one for each rank.
    private static final byte UNLOCKED = 0;
    private static final byte ACQUIRING = 1;
    private static final byte SHARED = 2;
    private static final byte EXCLUSIVE = 3;
    private static final byte UNCHECKED = 4;

    private final PeerTable targets;
    private final ActiveCalls calls;
    private final IdleStrategy waiting;
    private final BiasedGuard guard;
    private final Fence fence;
    private final Pscw pscw;
    private final PassiveTargetLocks locks;

    /** Loads and stores are not operations that could wait for a post, so on a shared window start has to. */
    private final boolean startWaits;

    private Access access = Access.NONE;
    private boolean allOpen;

    /** The window's size if all its ranks are mapped, and otherwise 0. */
    private final int mappedRanks;

    /** The same while all are open, and otherwise 0: below this rank, a flush is only a fence. */
    private int openMappedRanks;

    private final byte[] locked;
    private int lockCount;
    private byte lockedAll;
    private RankGroup started = RankGroup.NONE;
    private @Nullable RankGroup posted;

    public EpochState(
            PeerTable targets, long ownControl, @Nullable TreeLock tree, boolean startWaits, IdleStrategy waiting) {
        this.targets = targets;
        this.waiting = waiting;
        this.startWaits = startWaits;
        guard = new BiasedGuard(waiting);
        calls = targets.calls();
        locked = new byte[targets.group().size()];
        fence = new Fence(targets, ownControl, waiting);
        pscw = new Pscw(targets, ownControl, waiting);
        locks = new PassiveTargetLocks(targets, ownControl, tree, this::heldOn, waiting);
        mappedRanks = targets.areAllMapped() ? locked.length : 0;
    }

    /** Returns once an operation may go to the target. */
    public void admit(WindowPeer target) {
        if (!allOpen && !target.isOpen()) {
            admitFirst(target);
        }
    }

    /** Checks that bytes from a displacement are in range, then {@linkplain #admit(Target) admits}; returns their offset. */
    public long admit(WindowPeer target, long displacement, int bytes) {
        long offset = target.offset(displacement, 0, bytes);
        admit(target);
        return offset;
    }

    private void admitFirst(WindowPeer target) {
        enter();
        try {
            if (access == Access.AFTER_FENCE || access == Access.FENCE) {
                access = Access.FENCE;
                setAllOpen(true);
                return;
            }
            checkReachable(target);
            if (access != Access.START) {
                return;
            }
        } finally {
            guard.unlock();
        }
        pscw.awaitPost(target);
        enter();
        try {
            // Another thread may have completed the epoch meanwhile.
            checkReachable(target);
            if (access == Access.START) {
                target.setOpen(true);
            }
        } finally {
            guard.unlock();
        }
    }

    public void fence(boolean noSucceed) {
        enter();
        try {
            if (access != Access.FENCE) {
                requireNoAccess();
            }
            requireNoExposure();
            setAllOpen(false);
            fence.synchronise();
            access = noSucceed ? Access.NONE : Access.AFTER_FENCE;
        } finally {
            guard.unlock();
        }
        targets.raiseErrors();
    }

    public void post(RankGroup origins) {
        enter();
        try {
            pscw.checkGroup(origins);
            requireNoExposure();
            if (access == Access.FENCE) {
                throw conflict();
            }
            access = access == Access.AFTER_FENCE ? Access.NONE : access;
            posted = origins;
            pscw.post(origins);
        } finally {
            guard.unlock();
        }
    }

    public void start(RankGroup group, boolean noCheck) {
        enter();
        try {
            pscw.checkGroup(group);
            requireNoAccess();
            access = Access.START;
            started = group;
            pscw.start(group);
            if (noCheck) {
                pscw.open(group);
            }
        } finally {
            guard.unlock();
        }
        if (!noCheck && startWaits) {
            pscw.awaitPosts(group);
            targets.checkLive();
        }
    }

    public void complete() {
        enter();
        try {
            if (access != Access.START) {
                throw sync("no start is there to match: " + access.description);
            }
            access = Access.NONE;
            pscw.complete(started);
        } finally {
            guard.unlock();
        }
        targets.counters().countWait(WaitKind.PSCW);
        targets.raiseErrors();
    }

    public void await() {
        pscw.awaitCompletes(origins());
        // If the job closed the window meanwhile, the wait may have read memory that has been reused.
        targets.checkLive();
        posted = null;
    }

    public boolean test() {
        RankGroup origins = origins();
        if (!pscw.allCompleted(origins)) {
            waiting.breathe();
            return false;
        }
        targets.checkLive();
        posted = null;
        return true;
    }

    public void lock(WindowPeer target, boolean exclusive, boolean noCheck) {
        byte how = noCheck ? UNCHECKED : exclusive ? EXCLUSIVE : SHARED;
        int call = calls.enter();
        try {
            boolean holdsAnother = reserve(target.rank());
            if (how == EXCLUSIVE) {
                locks.lockExclusive(target, holdsAnother);
            } else if (how == SHARED) {
                locks.lockShared(target, holdsAnother);
            }
            target.setOpen(true);
            // Last, or another thread could unlock the target before it is open.
            VarHandle.releaseFence();
            locked[target.rank()] = how;
        } finally {
            calls.exit(call);
        }
    }

    private @Nullable LockType heldOn(int rank) {
        byte how = locked[rank];
        return how == EXCLUSIVE ? LockType.EXCLUSIVE : how == SHARED ? LockType.SHARED : null;
    }

    /** Notes that a rank is about to be locked, and tells whether another one is. */
    private boolean reserve(int rank) {
        enter();
        try {
            if (access != Access.LOCKS) {
                requireNoAccess();
                access = Access.LOCKS;
            } else if (locked[rank] != UNLOCKED) {
                throw sync("rank " + rank + " is locked already; a rank's threads share its locks");
            }
            locked[rank] = ACQUIRING;

            return lockCount++ > 0;
        } finally {
            guard.unlock();
        }
    }

    public void unlock(WindowPeer target) {
        int call = calls.enter();
        try {
            targets.checkLive();
            release(target);
        } finally {
            calls.exit(call);
        }
    }

    private void release(WindowPeer target) {
        byte how = forget(target);
        long start =
                target.hasChannel() && how != UNCHECKED ? targets.counters().clock() : 0;
        if (how == EXCLUSIVE) {
            locks.unlockExclusive(target);
        } else if (how == SHARED) {
            locks.unlockShared(target);
        } else {
            complete(target, false);
        }
        targets.counters().waited(WaitKind.FLUSH, start);
        target.errors().raise();
    }

    /** Ends a target's epoch, and returns how it was locked. */
    private byte forget(WindowPeer target) {
        int rank = target.rank();
        guard.lock();
        try {
            byte how = locked[rank];
            if (how <= ACQUIRING) {
                throw sync("rank " + rank + " has no lock to match" + (lockCount > 0 ? "" : ": " + access.description));
            }
            locked[rank] = UNLOCKED;
            target.setOpen(false);

            if (--lockCount == 0) {
                access = Access.NONE;
            }
            return how;
        } finally {
            guard.unlock();
        }
    }

    public void lockAll(boolean noCheck) {
        int call = calls.enter();
        try {
            acquireAll(noCheck);
        } finally {
            calls.exit(call);
        }
    }

    private void acquireAll(boolean noCheck) {
        enter();
        try {
            requireNoAccess();
            access = Access.LOCK_ALL;
            lockedAll = ACQUIRING;
        } finally {
            guard.unlock();
        }
        if (!noCheck) {
            locks.lockAll();
        }
        setAllOpen(true);
        VarHandle.releaseFence();
        lockedAll = noCheck ? UNCHECKED : SHARED;
    }

    public void unlockAll() {
        int call = calls.enter();
        try {
            targets.checkLive();
            releaseAll();
        } finally {
            calls.exit(call);
        }
    }

    private void releaseAll() {
        byte how;
        guard.lock();
        try {
            how = lockedAll;
            if (how == UNLOCKED || how == ACQUIRING) {
                throw sync("no lockAll is there to match: " + access.description);
            }
            lockedAll = UNLOCKED;
            setAllOpen(false);
            access = Access.NONE;
        } finally {
            guard.unlock();
        }
        completeAll(false);
        if (how == SHARED) {
            locks.unlockAll();
        }
        targets.raiseErrors();
    }

    /** Flushes if that takes no look at the target, whose loads would be most of the time; otherwise returns false. */
    public boolean flushAtOnce(int rank) {
        if (rank < 0 || rank >= openMappedRanks) {
            return false;
        }
        VarHandle.fullFence();
        return true;
    }

    /** Completes the operations so far at the target, or with {@code local} only as far as their buffers go. */
    public void flush(WindowPeer target, boolean local) {
        if (!allOpen && !target.isOpen()) {
            checkReachable(target);
        }
        complete(target, local);
    }

    private void complete(WindowPeer target, boolean local) {
        if (target.hasChannel()) {
            flushChannel(target.channel(), local);
            target.errors().raise();
        }
        VarHandle.fullFence();
    }

    private void flushChannel(AmEndpoint channel, boolean local) {
        long start = channel.isIdle() ? 0 : targets.counters().clock();
        if (local) {
            channel.dispatch();
            channel.completeLocally();
        } else {
            channel.complete();
        }
        targets.counters().waited(WaitKind.FLUSH, start);
    }

    public void flushAll(boolean local) {
        targets.checkLive();
        if (access == Access.NONE || access == Access.AFTER_FENCE) {
            throw conflict();
        }
        completeAll(local);
        targets.raiseErrors();
    }

    private void completeAll(boolean local) {
        if (targets.hasPending()) {
            long start = targets.counters().clock();
            if (local) {
                targets.completeLocally();
            } else {
                targets.complete();
            }
            targets.counters().waited(WaitKind.FLUSH, start);
        }
        VarHandle.fullFence();
    }

    /** A program that polls its window calls this in the loop, so it also moves everything along. */
    public void sync() {
        targets.checkLive();
        targets.dispatch();
        waiting.breathe();
        targets.counters().countWait(WaitKind.FLUSH);
        VarHandle.fullFence();
    }

    public void checkAllClosed() {
        whileAllClosed(() -> {});
    }

    /** Checks that no epoch is open, and runs an action during which no thread can open one. */
    public void whileAllClosed(Runnable action) {
        enter();
        try {
            requireNoAccess();
            requireNoExposure();
            action.run();
        } finally {
            guard.unlock();
        }
    }

    /** Waits for a fence, post, start or complete that began before the window was freed, and closes the fence epoch. */
    public void closeActiveTarget() {
        guard.lock();
        setAllOpen(false);
        guard.unlock();
    }

    /** Ends the access epochs that a program left open, so that no other rank waits for them for ever. */
    public void abandon() {
        if (lockedAll > ACQUIRING) {
            regardless(this::releaseAll);
        }
        for (int rank = 0; lockCount > 0 && rank < locked.length; rank++) {
            if (locked[rank] > ACQUIRING) {
                WindowPeer target = targets.getEvenIfFreed(rank);
                regardless(() -> release(target));
            }
        }
    }

    /** An unlock may end by reporting an earlier operation's failure, which must not keep the other locks held. */
    private void regardless(Runnable unlock) {
        try {
            unlock.run();
        } catch (OrielException e) {
            // The abort of a failed job names its cause.
            if (e.errorClass() != ErrorClass.PROC_FAILED) {
                System.getLogger("io.oriel").log(System.Logger.Level.WARNING, "while giving up a lock left held", e);
            }
        }
    }

    private void setAllOpen(boolean open) {
        allOpen = open;
        openMappedRanks = open ? mappedRanks : 0;
    }

    private void enter() {
        guard.lock();
        if (targets.isFreed()) {
            guard.unlock();
            throw PeerTable.freed();
        }
    }

    private RankGroup origins() {
        targets.checkLive();
        RankGroup origins = posted;
        if (origins == null) {
            throw sync("no post is there to match");
        }
        return origins;
    }

    private void checkReachable(WindowPeer target) {
        if (access == Access.START) {
            if (started.rankOf(target.process()) == Group.UNDEFINED) {
                throw sync("rank " + target.rank() + " is not in the group that start was given");
            }
        } else if (!allOpen && !target.isOpen()) {
            throw sync("rank " + target.rank() + " is in no access epoch; call fence, start, lock or lockAll first");
        }
    }

    private void requireNoAccess() {
        if (access != Access.NONE && access != Access.AFTER_FENCE) {
            throw conflict();
        }
    }

    private void requireNoExposure() {
        if (posted != null) {
            throw sync("not allowed while an epoch opened by post has not been waited for");
        }
    }

    private OrielException conflict() {
        return sync("not allowed while " + access.description);
    }

    private static OrielException sync(String reason) {
        return new OrielException(ErrorClass.RMA_SYNC, reason);
    }
}
