package io.oriel.lock;

import io.oriel.control.Control;
import io.oriel.group.Members;
import io.oriel.lock.FairLock.Claim;
import io.oriel.peer.Target;
import java.util.ArrayList;
import java.util.List;

/**
 * Notes beside each lock which ranks hold it, so that a waiter can name them though they are stopped or stuck. No
 * protocol depends on the notes, and one from afar may be a moment late.
 */
final class Holders {
    private static final int MOST_NAMED = 8;

    private final Members group;
    private final Control layout;
    private final int self;

    Holders(Members group) {
        this.group = group;
        layout = new Control(group.size());
        self = group.rank();
    }

    void add(Target home, Claim claim) {
        home.note(layout.heldBy(self, claim.word()), claim.unit());
    }

    /** Comes before the release, with which it then travels. */
    void remove(Target home, Claim claim) {
        remove(home, claim, self);
    }

    void remove(Target home, Claim claim, int rank) {
        home.note(layout.heldBy(rank, claim.word()), 0);
    }

    /** Says what a claim waits for. Ranks are those of the job, as everywhere in the log. */
    String describe(Target home, Claim claim) {
        List<String> found = new ArrayList<>();
        for (int rank = 0; rank < group.size() && found.size() < MOST_NAMED; rank++) {
            long unit = home.readWord(layout.heldBy(rank, claim.word()));
            if (unit != 0) {
                found.add("rank " + group.process(rank) + " holds " + name(claim.word(), unit));
            }
        }
        return found.isEmpty()
                ? describeInLine(home, claim)
                : wanted(home, claim) + " while " + String.join(", ", found);
    }

    /** Like {@link #describe}, without the search, which from afar takes a round trip for each rank. */
    static String describeInLine(Target home, Claim claim) {
        return wanted(home, claim) + " behind other waiters";
    }

    private static String wanted(Target home, Claim claim) {
        return name(claim.word(), claim.unit()) + (claim.word() == Control.LOCK ? " on rank " + home.process() : "");
    }

    private static String name(long word, long unit) {
        if (unit == Claim.EXCLUSIVE.unit()) {
            return "an exclusive lock";
        }
        return word == Control.LOCK ? "a shared lock" : "lockAll";
    }
}
