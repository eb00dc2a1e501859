package io.oriel.lock;

import io.oriel.lock.TicketLock.Mode;
import io.oriel.lock.TreeNode.RequestKind;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.WaitReason;
import io.oriel.window.state.WindowStateLayout;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The global lock of a window whose locks need messages. The ranks form a tree, and each exchanges messages
 * only with its parent and its children. {@link TreeNode} has the protocol. Any request takes O(log P) rounds, and a
 * rank that repeats one kind of request sends nothing until some rank makes the other kind.
 *
 * <p>Any thread may call it. The node is used under this object's monitor. A step that may send a message takes the
 * progress lock first.
 */
public final class TreeLock implements GlobalLock {
    private final PeerTable peers;
    private final long ownState;
    private final MessagingCore core;
    private final IdleStrategy idleStrategy;
    private final TreeNode node;

    TreeLock(PeerTable peers, long ownState, MessagingCore core, TreeNode.Sender sender) {
        this.peers = peers;
        this.ownState = ownState;
        this.core = core;
        idleStrategy = core.idleStrategy();
        node = new TreeNode(peers.group().rank(), sender);
    }

    @Override
    public void acquireForAll() {
        if (!tryUse(RequestKind.ALL)) {
            await(RequestKind.ALL, null);
        }
    }

    @Override
    public void releaseForAll() {
        release();
    }

    @Override
    public void acquireForExclusive(@Nullable DeadlockRisk risk) {
        if (!tryUse(RequestKind.EXCLUSIVE)) {
            await(RequestKind.EXCLUSIVE, risk);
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

    /** Handles a message. The caller holds the progress lock. */
    synchronized void receive(int worldRank, TreeNode.MessageKind message, int number) {
        node.receive(peers.group().rankOf(worldRank), message, number);
        publish();
    }

    /** Lets the node act on its current state. The caller holds the progress lock. */
    synchronized void advance() {
        node.advance();
        publish();
    }

    private synchronized boolean tryUse(RequestKind mode) {
        boolean used = node.tryUse(mode);
        publish();
        return used;
    }

    private void await(RequestKind mode, @Nullable DeadlockRisk risk) {
        long since = System.nanoTime();
        RequestKind kind = mode;
        long turn = enqueue(kind);
        for (long wait = 0; !isGranted(kind, turn); ) {
            if (kind == RequestKind.EXCLUSIVE && risk != null && risk.exists(since) && withdraw(kind, turn)) {
                kind = RequestKind.OVERTAKE;
                turn = enqueue(kind);
            } else {
                wait = idle(wait, mode);
            }
        }
        if (wasContended()) {
            peers.stats().contended();
        }
    }

    private long enqueue(RequestKind kind) {
        core.lock();
        try {
            synchronized (this) {
                long turn = node.enqueue(kind);
                publish();
                return turn;
            }
        } finally {
            core.unlock();
        }
    }

    private synchronized boolean isGranted(RequestKind kind, long turn) {
        return node.isGranted(kind, turn);
    }

    private synchronized boolean withdraw(RequestKind kind, long turn) {
        return node.withdraw(kind, turn);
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
            core.lock();
            try {
                advance();
            } finally {
                core.unlock();
            }
        }
    }

    /** Stores in the window state what the warning about a long wait needs to find the holders. */
    private void publish() {
        RequestKind use = node.use();
        UnsafeMemory.putLongRelease(ownState + WindowStateLayout.TREE_USE, use == null ? 0 : use.ordinal() + 1);
        UnsafeMemory.putLongRelease(ownState + WindowStateLayout.TREE_CHILDREN, node.childrenWithGrants());
    }

    private long idle(long wait, RequestKind mode) {
        long next = idleStrategy.idle(wait, WaitReason.LOCK, IdleStrategy.ANY_PEER, peers.stats());
        if (IdleStrategy.becameOverdue(wait, next)) {
            List<String> holders = new ArrayList<>();
            findHolders(0, holders);
            idleStrategy
                    .stallWarning()
                    .report(peers.stats(), LockOwnerLog.sentence(LockOwnerLog.name(modeOf(mode)), holders));
        }
        return next;
    }

    private void findHolders(int rank, List<String> found) {
        WindowPeer target = peers.getEvenIfFreed(rank);
        long use = target.state().load(WindowStateLayout.TREE_USE);
        if (use != 0) {
            found.add(LockOwnerLog.holding(target.worldRank(), modeOf(RequestKind.values()[(int) use - 1])));
        }
        long children = target.state().load(WindowStateLayout.TREE_CHILDREN);
        for (; children != 0 && found.size() < LockOwnerLog.MOST_NAMED; children &= children - 1) {
            findHolders(TreeNode.ARITY * rank + 1 + Long.numberOfTrailingZeros(children), found);
        }
    }

    private static Mode modeOf(RequestKind mode) {
        return mode == RequestKind.ALL ? Mode.ALL : Mode.ANY_EXCLUSIVE;
    }
}
