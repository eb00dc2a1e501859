package io.oriel.lock;

import io.oriel.group.RankGroup;
import io.oriel.lock.TicketLock.Claim;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.window.state.WindowStateLayout;
import java.util.ArrayList;
import java.util.List;

/**
 * Notes beside each lock which ranks hold it, so that a waiter can name them though they are stopped or stuck. No
 * protocol depends on the notes, and one from afar may be a moment late. Ranks are named as in the job.
 */
final class LockOwnerLog {
    static final int MOST_NAMED = 8;

    private final PeerTable targets;
    private final RankGroup group;
    private final WindowStateLayout layout;
    private final int self;

    LockOwnerLog(PeerTable targets) {
        this.targets = targets;
        group = targets.group();
        layout = new WindowStateLayout(group.size());
        self = group.rank();
    }

    void add(WindowPeer home, Claim claim) {
        home.note(layout.heldBy(self, claim.word()), claim.unit());
    }

    /** Comes before the release, with which it then travels. */
    void remove(WindowPeer home, Claim claim) {
        home.note(layout.heldBy(self, claim.word()), 0);
    }

    /** Says what a claim waits for. */
    String describe(WindowPeer home, Claim claim) {
        List<String> found = new ArrayList<>();
        if (claim.equals(Claim.ALL)) {
            // An exclusive lock leaves its note only at its target.
            for (int rank = 0; rank < group.size(); rank++) {
                find(targets.getEvenIfFreed(rank), Claim.EXCLUSIVE, found);
            }
        } else if (claim.equals(Claim.ANY_EXCLUSIVE)) {
            find(home, Claim.ALL, found);
        } else {
            find(home, Claim.EXCLUSIVE, found);
            find(home, Claim.SHARED, found);
        }
        return sentence(wanted(home, claim), found);
    }

    /** Like {@link #describe}, without the search, which from afar takes a round trip for each rank. */
    static String describeInLine(WindowPeer home, Claim claim) {
        return sentence(wanted(home, claim), List.of());
    }

    static String sentence(String wanted, List<String> holders) {
        return wanted + (holders.isEmpty() ? " behind other waiters" : " while " + String.join(", ", holders));
    }

    static String holding(int process, Claim claim) {
        return "rank " + process + " holds " + name(claim);
    }

    static String name(Claim claim) {
        return claim.equals(Claim.ALL) ? "lockAll" : claim.equals(Claim.SHARED) ? "a shared lock" : "an exclusive lock";
    }

    private void find(WindowPeer home, Claim claim, List<String> found) {
        for (int rank = 0; rank < group.size() && found.size() < MOST_NAMED; rank++) {
            if (home.readWord(layout.heldBy(rank, claim.word())) == claim.unit()) {
                found.add(holding(group.process(rank), claim));
            }
        }
    }

    private static String wanted(WindowPeer home, Claim claim) {
        return name(claim) + (claim.word() == WindowStateLayout.LOCK ? " on rank " + home.process() : "");
    }
}
