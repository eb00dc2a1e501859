package io.oriel.lock;

import io.oriel.group.RankGroup;
import io.oriel.lock.TicketLock.Mode;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.peer.WindowStateAccess.Ordering;
import io.oriel.window.state.WindowStateLayout;
import java.util.ArrayList;
import java.util.List;

/**
 * Records beside each lock which ranks hold it, so that the warning about a long wait can name them even if they are
 * stopped. No protocol depends on these entries, and that of a remote holder may be a moment late. In a large window several ranks share an entry, so a holder may go unnamed. The warning names
 * ranks by their world rank.
 */
final class LockOwnerLog {
    static final int MOST_NAMED = 8;

    /** An entry has its rank above this bit, and the mode's unit below. */
    private static final int RANK_SHIFT = 40;

    private final PeerTable peers;
    private final RankGroup group;

    private final int self;

    LockOwnerLog(PeerTable peers) {
        this.peers = peers;
        group = peers.group();

        self = group.rank();
    }

    void add(WindowPeer owner, Mode mode) {
        owner.locks()
                .store(
                        WindowStateLayout.ownerEntry(self, mode.word()),
                        (long) self << RANK_SHIFT | mode.unit(),
                        Ordering.DEFERRED);
    }

    /** Clears this rank's entry. The caller does so before it releases the lock, so that both share a round trip. */
    void remove(WindowPeer owner, Mode mode) {
        owner.locks().store(WindowStateLayout.ownerEntry(self, mode.word()), 0, Ordering.DEFERRED);
    }

    /** Returns the text that says which lock a request waits for, and who holds it. */
    String describe(WindowPeer owner, Mode mode) {
        List<String> found = new ArrayList<>();
        if (mode.equals(Mode.ALL)) {
            // An exclusive lock has an entry only at its target.
            for (int rank = 0; rank < group.size(); rank++) {
                find(peers.getEvenIfFreed(rank), Mode.EXCLUSIVE, found);
            }
        } else if (mode.equals(Mode.ANY_EXCLUSIVE)) {
            find(owner, Mode.ALL, found);
        } else {
            find(owner, Mode.EXCLUSIVE, found);
            find(owner, Mode.SHARED, found);
        }
        return sentence(wanted(owner, mode), found);
    }

    /** Returns the same text without the holders. A remote search for them takes one round trip for each entry. */
    static String describeQueued(WindowPeer owner, Mode mode) {
        return sentence(wanted(owner, mode), List.of());
    }

    static String sentence(String wanted, List<String> holders) {
        return wanted + (holders.isEmpty() ? " behind other waiters" : " while " + String.join(", ", holders));
    }

    static String holding(int worldRank, Mode mode) {
        return "rank " + worldRank + " holds " + name(mode);
    }

    static String name(Mode mode) {
        return mode.equals(Mode.ALL) ? "lockAll" : mode.equals(Mode.SHARED) ? "a shared lock" : "an exclusive lock";
    }

    private void find(WindowPeer owner, Mode mode, List<String> found) {
        int entries = Math.min(group.size(), WindowStateLayout.OWNER_ENTRIES);
        for (int index = 0; index < entries && found.size() < MOST_NAMED; index++) {
            long entry = owner.locks().load(WindowStateLayout.ownerEntry(index, mode.word()));
            if ((entry & ((1L << RANK_SHIFT) - 1)) == mode.unit()) {
                found.add(holding(group.worldRank((int) (entry >> RANK_SHIFT)), mode));
            }
        }
    }

    private static String wanted(WindowPeer owner, Mode mode) {
        return name(mode) + (mode.word() == WindowStateLayout.LOCK ? " on rank " + owner.worldRank() : "");
    }
}
