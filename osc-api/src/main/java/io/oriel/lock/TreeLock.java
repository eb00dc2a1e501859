package io.oriel.lock;

import io.oriel.lock.TicketLock.Claim;
import io.oriel.lock.TreeNode.Want;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.ProgressEngine;
import io.oriel.progress.SpinLock;
import io.oriel.window.state.WindowStateLayout;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The global lock of a window whose ranks do not all map each other. The ranks form a tree, and each exchanges messages
 * with its parent and its children only; {@link TreeNode} has the protocol. Any request takes O(log P) rounds, and a
 * rank that repeats one kind of request sends nothing until some rank makes the other kind.
 *
 * <p>Any thread may call it. The node is used under this object's monitor. A step that may send a message takes the
 * progress guard first.
 */
public final class TreeLock implements GlobalLock {
    private final PeerTable targets;
    private final long ownControl;
    private final SpinLock guard;
    private final IdleStrategy waiting;
    private final TreeNode node;

    TreeLock(PeerTable targets, long ownControl, ProgressEngine progress, TreeNode.Sender sender) {
        this.targets = targets;
        this.ownControl = ownControl;
        guard = progress.guard();
        waiting = progress.waiting();
        node = new TreeNode(targets.group().rank(), sender);
    }

    @Override
    public void acquireForAll() {
        if (!tryUse(Want.ALL)) {
            await(Want.ALL, null);
        }
    }

    @Override
    public void releaseForAll() {
        release();
    }

    @Override
    public void acquireForExclusive(@Nullable DeadlockRisk risk) {
        if (!tryUse(Want.EXCLUSIVE)) {
            await(Want.EXCLUSIVE, risk);
        }
    }

    @Override
    public synchronized boolean joinExclusive() {
        return node.tryJoinExclusive();
    }

    @Override
    public void releaseForExclusive() {
        release();
    }

    @Override
    public synchronized boolean hasWaiters() {
        return node.isRevoked();
    }

    /** Takes a message from a process, under the progress guard. */
    synchronized void receive(int process, TreeNode.Message message, int number) {
        node.receive(targets.group().rankOf(process), message, number);
        publish();
    }

    /** Runs under the progress guard. */
    synchronized void advance() {
        node.advance();
        publish();
    }

    private synchronized boolean tryUse(Want mode) {
        boolean used = node.tryUse(mode);
        publish();
        return used;
    }

    private void await(Want mode, @Nullable DeadlockRisk risk) {
        long since = System.nanoTime();
        Want want = mode;
        long turn = enqueue(want);
        for (long wait = 0; !isServed(want, turn); ) {
            if (want == Want.EXCLUSIVE && risk != null && risk.exists(since) && withdraw(want, turn)) {
                want = Want.PASS;
                turn = enqueue(want);
            } else {
                wait = pause(wait, mode);
            }
        }
        if (wasContended()) {
            targets.counters().contended();
        }
    }

    private long enqueue(Want want) {
        guard.lock();
        try {
            synchronized (this) {
                long turn = node.enqueue(want);
                publish();
                return turn;
            }
        } finally {
            guard.unlock();
        }
    }

    private synchronized boolean isServed(Want want, long turn) {
        return node.isServed(want, turn);
    }

    private synchronized boolean withdraw(Want want, long turn) {
        return node.withdraw(want, turn);
    }

    private synchronized boolean wasContended() {
        return node.wasContended();
    }

    private void release() {
        boolean returnsGrant;
        synchronized (this) {
            returnsGrant = node.release();
            publish();
        }
        if (returnsGrant) {
            guard.lock();
            try {
                advance();
            } finally {
                guard.unlock();
            }
        }
    }

    /** Leaves in the control block what the log of a long wait needs to find the holders. */
    private void publish() {
        Want use = node.use();
        UnsafeMemory.putLongRelease(ownControl + WindowStateLayout.TREE_USE, use == null ? 0 : use.ordinal() + 1);
        UnsafeMemory.putLongRelease(ownControl + WindowStateLayout.TREE_CHILDREN, node.childrenWithGrants());
    }

    private long pause(long wait, Want mode) {
        long next = waiting.pauseForLock(wait, targets.window());
        if (IdleStrategy.fallsDue(wait, next)) {
            List<String> holders = new ArrayList<>();
            findHolders(0, holders);
            waiting.log().report(targets.window(), LockOwnerLog.sentence(LockOwnerLog.name(claimOf(mode)), holders));
        }
        return next;
    }

    private void findHolders(int rank, List<String> found) {
        WindowPeer target = targets.getEvenIfFreed(rank);
        long use = target.readWord(WindowStateLayout.TREE_USE);
        if (use != 0) {
            found.add(LockOwnerLog.holding(target.process(), claimOf(Want.values()[(int) use - 1])));
        }
        long children = target.readWord(WindowStateLayout.TREE_CHILDREN);
        for (; children != 0 && found.size() < LockOwnerLog.MOST_NAMED; children &= children - 1) {
            findHolders(TreeNode.ARITY * rank + 1 + Long.numberOfTrailingZeros(children), found);
        }
    }

    private static Claim claimOf(Want mode) {
        return mode == Want.ALL ? Claim.ALL : Claim.ANY_EXCLUSIVE;
    }
}
