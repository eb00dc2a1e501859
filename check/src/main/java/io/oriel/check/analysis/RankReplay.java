package io.oriel.check.analysis;

import io.oriel.check.log.EpochKind;
import io.oriel.check.log.LogChannel;
import io.oriel.check.log.LogReader;
import io.oriel.check.log.RankStatus;
import io.oriel.datatype.layout.PredefinedType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One rank's place in its log, and its state there. */
final class RankReplay {
    final int rank;
    final VectorClock clock;
    final LogChannel channel;

    /** The events that have arrived and have not been replayed. */
    LogReader in = new LogReader(new byte[0]);

    /** The ticket that the next events have to wait for, or 0 if they have had their turn. */
    long ticket;

    RankStatus status = RankStatus.RUNNING;
    long caughtUp;
    boolean hasExited;

    /** When the rank last posted a receive. */
    @Nullable
    Timestamp receivePosted;

    private String[] names = {};

    /** The latest read and the latest write of each site. */
    private @Nullable MemoryAccess[] latest = {};

    RankReplay(int rank, int size, LogChannel channel) {
        this.rank = rank;
        this.channel = channel;
        clock = new VectorClock(rank, size);
    }

    void readDefinition() {
        int id = in.nextInt();
        if (id >= names.length) {
            names = Arrays.copyOf(names, 2 * id + 1);
            latest = Arrays.copyOf(latest, 2 * names.length);
        }
        names[id] = in.nextText();
    }

    String nextName() {
        return names[in.nextInt()];
    }

    /** Returns an access that starts now. It is the site's last one again, if the two cannot be told apart. */
    MemoryAccess access(
            int site,
            boolean writes,
            @Nullable PredefinedType element,
            int phase,
            @Nullable EpochKind epoch,
            Completion... completions) {
        int slot = 2 * site + (writes ? 1 : 0);
        MemoryAccess last = latest[slot];
        if (last == null
                || last.kind.element() != element
                || last.kind.phase() != phase
                || last.kind.epoch() != epoch) {
            last = new MemoryAccess(
                    new MemoryAccess.Kind(rank, names[site], writes, element, phase, epoch), clock, completions);
        } else if (!last.endsWith(completions)
                || (last.tick != clock.tick() && (completions.length == 0 || last.isAtomicWrite()))) {
            // Only the completions matter of an access that has some and is not an atomic write.
            last = new MemoryAccess(last.kind, clock, completions);
        }
        latest[slot] = last;
        return last;
    }
}
