package io.oriel.epoch;

import io.oriel.Group;
import io.oriel.am.AmOpcode;
import io.oriel.am.TargetChannel;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.group.RankTable;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.stats.WaitKind;
import io.oriel.window.state.PscwPartners;
import io.oriel.window.state.PscwPartners.Partner;
import io.oriel.window.state.WindowStateLayout;

/**
 * Implements post, start, complete and wait (PSCW). Each pair of ranks numbers its epochs, and each side tells the other its
 * latest number. So epochs match in order for each pair, a post that comes early is not
 * lost, and only the ranks in the groups are contacted.
 *
 * <p>The caller has checked the groups, and keeps two threads from opening or closing the same epoch.
 */
final class Pscw {
    private final PeerTable peers;
    private final RankGroup ranks;
    private final PscwPartners partners;
    private final IdleStrategy idleStrategy;

    /** The offset of this rank's entry in the window states of its node. */
    private final long ownEntry;

    /** A post does not use the origin's {@link WindowPeer}, because creating that may have to wait for the origin. */
    private final RankTable<TargetChannel> postChannels;

    Pscw(PeerTable peers, PscwPartners partners, IdleStrategy idleStrategy) {
        this.peers = peers;
        this.partners = partners;
        this.idleStrategy = idleStrategy;
        ranks = peers.group();
        postChannels = new RankTable<>(ranks.size());
        ownEntry = partners.entryOffset(ranks.rank());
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
            Partner origin = partners.get(rank);
            if (origin.isLocal()) {
                UnsafeMemory.putLongRelease(peers.get(rank).stateAddress() + ownEntry, origin.post());
            } else {
                postChannel(rank).sendOneWay(AmOpcode.POST, ranks.rank(), origin.post());
            }
        }
    }

    private TargetChannel postChannel(int rank) {
        TargetChannel known = postChannels.get(rank);
        return known != null ? known : postChannels.putIfAbsent(rank, peers.newChannel(rank));
    }

    void start(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            partners.get(rank(group, i)).start();
        }
    }

    /** Returns once each of the group's targets has posted. */
    void awaitPosts(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            awaitPost(peers.get(rank(group, i)));
        }
    }

    /** Creates the peers of a group, which may have to wait for them. */
    void connect(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            peers.get(rank(group, i));
        }
    }

    void allowAccess(RankGroup group) {
        for (int i = 0; i < group.size(); i++) {
            peers.get(rank(group, i)).setInAccessEpoch(true);
        }
    }

    void awaitPost(WindowPeer target) {
        Partner partner = partners.get(target.rank());
        long start = peers.stats().waitStart();
        for (long wait = 0; !partner.hasPosted(); ) {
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
            announceComplete(target, partners.get(target.rank()).started());
            if (target.isDynamic()) {
                // The call that ends the epoch has to report an operation that the target refuses.
                target.channel().complete();
            }
        }
    }

    /** After operations that were messages, the number is a message too, even to a mapped state. That saves waiting for their reply. */
    private void announceComplete(WindowPeer target, long number) {
        if (target.hasChannel()) {
            target.channel().completeLocally();
            target.channel().orderBeforeNextMessage();
            target.channel().sendOneWay(AmOpcode.COMPLETE, ranks.rank(), number);
        } else {
            UnsafeMemory.putLongRelease(target.stateAddress() + ownEntry + WindowStateLayout.COMPLETE, number);
        }
    }

    void awaitCompletes(RankGroup origins) {
        long start = peers.stats().waitStart();
        for (int i = 0; i < origins.size(); i++) {
            Partner partner = partners.get(rank(origins, i));
            for (long wait = 0; !partner.hasCompleted(); ) {
                peers.checkLive();
                wait = idleStrategy.idle(wait, WaitReason.MATCHING_CALL, origins.worldRank(i), peers.stats());
            }
        }
        peers.stats().recordWaitSince(WaitKind.PSCW, start);
    }

    boolean allCompleted(RankGroup origins) {
        for (int i = 0; i < origins.size(); i++) {
            if (!partners.get(rank(origins, i)).hasCompleted()) {
                return false;
            }
        }
        return true;
    }

    private int rank(RankGroup group, int member) {
        return ranks.rankOf(group.worldRank(member));
    }
}
