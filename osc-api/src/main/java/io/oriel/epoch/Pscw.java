package io.oriel.epoch;

import io.oriel.Group;
import io.oriel.control.Control;
import io.oriel.count.Wait;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.Members;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.Waiting;
import java.util.Arrays;

/**
 * Post, start, complete and wait. Each pair of ranks numbers its epochs, and each side stores its latest number in the
 * other's control block. So epochs match pairwise in order, an early post keeps, and only neighbours are touched.
 *
 * <p>Groups have been checked by the caller, who also keeps two threads from opening or closing the same epoch.
 */
final class Pscw {
    private final Targets targets;
    private final Members ranks;
    private final Control layout;
    private final long ownControl;
    private final Waiting waiting;
    private final long postWord;
    private final long completeWord;

    /** By rank, the number of the latest epoch that this one has opened to it, and on it. */
    private final long[] posted;

    private final long[] started;

    Pscw(Targets targets, long ownControl, Waiting waiting) {
        this.targets = targets;
        this.ownControl = ownControl;
        this.waiting = waiting;
        ranks = targets.group();
        layout = new Control(ranks.size());
        postWord = layout.postBy(ranks.rank());
        completeWord = layout.completeBy(ranks.rank());
        posted = new long[ranks.size()];
        Arrays.fill(posted, Control.FIRST_EPOCH);
        started = posted.clone();
    }

    void checkGroup(Members group) {
        for (int i = 0; i < group.size(); i++) {
            if (rank(group, i) == Group.UNDEFINED) {
                throw new OrielException(
                        ErrorClass.GROUP,
                        "member %d of the group, rank %d of the job, is not one of the window's ranks"
                                .formatted(i, group.process(i)));
            }
        }
    }

    void post(Members origins) {
        for (int i = 0; i < origins.size(); i++) {
            int rank = rank(origins, i);
            targets.get(rank).signal(postWord, ++posted[rank]);
        }
    }

    void start(Members group) {
        for (int i = 0; i < group.size(); i++) {
            started[rank(group, i)]++;
        }
    }

    /** Returns once each of the group's targets has posted. */
    void awaitPosts(Members group) {
        for (int i = 0; i < group.size(); i++) {
            awaitPost(targets.get(rank(group, i)));
        }
    }

    void open(Members group) {
        for (int i = 0; i < group.size(); i++) {
            targets.get(rank(group, i)).setOpen(true);
        }
    }

    void awaitPost(Target target) {
        long word = ownControl + layout.postBy(target.rank());
        long start = targets.counters().clock();
        for (long wait = 0; Raw.getLongVolatile(word) < started[target.rank()]; ) {
            targets.checkLive();
            wait = waiting.pause(wait, target.process(), targets.window());
        }
        targets.counters().waited(Wait.PSCW, start);
    }

    void complete(Members group) {
        for (int i = 0; i < group.size(); i++) {
            Target target = targets.get(rank(group, i));
            target.setOpen(false);
            target.signalAfterOperations(completeWord, started[target.rank()]);
        }
    }

    void awaitCompletes(Members origins) {
        long start = targets.counters().clock();
        for (int i = 0; i < origins.size(); i++) {
            for (long wait = 0; !hasCompleted(rank(origins, i)); ) {
                targets.checkLive();
                wait = waiting.pause(wait, origins.process(i), targets.window());
            }
        }
        targets.counters().waited(Wait.PSCW, start);
    }

    boolean allCompleted(Members origins) {
        for (int i = 0; i < origins.size(); i++) {
            if (!hasCompleted(rank(origins, i))) {
                return false;
            }
        }
        return true;
    }

    private boolean hasCompleted(int rank) {
        return Raw.getLongVolatile(ownControl + layout.completeBy(rank)) >= posted[rank];
    }

    private int rank(Members group, int member) {
        return ranks.rankOf(group.process(member));
    }
}
