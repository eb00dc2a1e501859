package io.oriel.epoch;

import io.oriel.Group;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.peer.WindowStateAccess.Ordering;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.stats.WaitKind;
import io.oriel.window.state.WindowStateLayout;
import java.util.Arrays;

/**
 * Implements post, start, complete and wait (PSCW). Each pair of ranks numbers its epochs, and each side stores its
 * latest number in the other's window state. So epochs match in order for each pair, a post that comes early is not
 * lost, and only the ranks in the groups are contacted.
 *
 * <p>The caller has checked the groups, and keeps two threads from opening or closing the same epoch.
 */
final class Pscw {
    private final PeerTable peers;
    private final RankGroup ranks;
    private final WindowStateLayout layout;
    private final long ownState;
    private final IdleStrategy idleStrategy;
    private final long postOffset;
    private final long completeOffset;

    /** For each rank, the numbers of this rank's latest exposure epoch and latest access epoch with it. */
    private final long[] posted;

    private final long[] started;

    Pscw(PeerTable peers, long ownState, IdleStrategy idleStrategy) {
        this.peers = peers;
        this.ownState = ownState;
        this.idleStrategy = idleStrategy;
        ranks = peers.group();
        layout = new WindowStateLayout(ranks.size());
        postOffset = layout.postBy(ranks.rank());
        completeOffset = layout.completeBy(ranks.rank());
        posted = new long[ranks.size()];
        Arrays.fill(posted, WindowStateLayout.FIRST_EPOCH);
        started = posted.clone();
    }

    void checkGroup(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            if (rank(group, i) == Group.UNDEFINED) {
                throw new OrielException(
                        ErrorClass.GROUP,
                        "member %d of the group, rank %d of the job, is not one of the window's ranks"
                                .formatted(i, group.worldRank(i)));
            }
        }
    }

    void post(RankGroup origins) {
        for (int i = 0; i < origins.size(); i++) {
            int rank = rank(origins, i);
            peers.get(rank).state().store(postOffset, ++posted[rank], Ordering.IMMEDIATE);
        }
    }

    void start(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            started[rank(group, i)]++;
        }
    }

    /** Returns once each of the group's targets has posted. */
    void awaitPosts(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            awaitPost(peers.get(rank(group, i)));
        }
    }

    void allowAccess(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            peers.get(rank(group, i)).setInAccessEpoch(true);
        }
    }

    void awaitPost(WindowPeer target) {
        long word = ownState + layout.postBy(target.rank());
        long start = peers.stats().waitStart();
        for (long wait = 0; UnsafeMemory.getLongVolatile(word) < started[target.rank()]; ) {
            peers.checkLive();
            wait = idleStrategy.idle(wait, WaitReason.MATCHING_CALL, target.worldRank(), peers.stats());
        }
        peers.stats().recordWaitSince(WaitKind.PSCW, start);
    }

    void complete(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            WindowPeer target = peers.get(rank(group, i));
            target.setInAccessEpoch(false);
            peers.completeContexts(target.rank(), false);
            target.state().store(completeOffset, started[target.rank()], Ordering.AFTER_OPERATIONS);
            if (target.isDynamic()) {
                // The call that ends the epoch has to report an operation that the target refuses.
                target.channel().complete();
            }
        }
    }

    void awaitCompletes(RankGroup origins) {
        long start = peers.stats().waitStart();
        for (int i = 0; i < origins.size(); i++) {
            for (long wait = 0; !hasCompleted(rank(origins, i)); ) {
                peers.checkLive();
                wait = idleStrategy.idle(wait, WaitReason.MATCHING_CALL, origins.worldRank(i), peers.stats());
            }
        }
        peers.stats().recordWaitSince(WaitKind.PSCW, start);
    }

    boolean allCompleted(RankGroup origins) {
        for (int i = 0; i < origins.size(); i++) {
            if (!hasCompleted(rank(origins, i))) {
                return false;
            }
        }
        return true;
    }

    private boolean hasCompleted(int rank) {
        return UnsafeMemory.getLongVolatile(ownState + layout.completeBy(rank)) >= posted[rank];
    }

    private int rank(RankGroup group, int member) {
        return ranks.rankOf(group.worldRank(member));
    }
}
