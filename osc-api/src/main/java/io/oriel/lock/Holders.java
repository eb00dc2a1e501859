package io.oriel.lock;

import io.oriel.control.Control;
import io.oriel.group.Members;
import io.oriel.lock.FairLock.Claim;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import java.util.ArrayList;
import java.util.List;

/**
 * Notes beside each lock which ranks hold it, so that a waiter can name them though they are stopped or stuck. No
 * protocol depends on the notes, and one from afar may be a moment late. Ranks are named as in the job.
 */
final class Holders {
    static final int MOST_NAMED = 8;

    private final Targets targets;
    private final Members group;
    private final Control layout;
    private final int self;

    Holders(Targets targets) {
        this.targets = targets;
        group = targets.group();
        layout = new Control(group.size());
        self = group.rank();
    }

    void add(Target home, Claim claim) {
        home.note(layout.heldBy(self, claim.word()), claim.unit());
    }

    /** Comes before the release, with which it then travels. */
    void remove(Target home, Claim claim) {
        home.note(layout.heldBy(self, claim.word()), 0);
    }

    /** Says what a claim waits for. */
    String describe(Target home, Claim claim) {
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
    static String describeInLine(Target home, Claim claim) {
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

    private void find(Target home, Claim claim, List<String> found) {
        for (int rank = 0; rank < group.size() && found.size() < MOST_NAMED; rank++) {
            if (home.readWord(layout.heldBy(rank, claim.word())) == claim.unit()) {
                found.add(holding(group.process(rank), claim));
            }
        }
    }

    private static String wanted(Target home, Claim claim) {
        return name(claim) + (claim.word() == Control.LOCK ? " on rank " + home.process() : "");
    }
}
