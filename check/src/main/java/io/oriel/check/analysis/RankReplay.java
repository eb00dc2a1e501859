package io.oriel.check.analysis;

import io.oriel.check.log.LogChannel;
import io.oriel.check.log.LogReader;
import io.oriel.check.log.RankStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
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

    private final Map<Integer, String> names = new HashMap<>();
    private final Map<MemoryAccess.Kind, MemoryAccess> latest = new HashMap<>();

    RankReplay(int rank, int size, LogChannel channel) {
        this.rank = rank;
        this.channel = channel;
        clock = new VectorClock(rank, size);
    }

    void readDefinition() {
        names.put(in.nextInt(), in.nextText());
    }

    String nextName() {
        return Objects.requireNonNull(names.get(in.nextInt()));
    }

    /** Returns an access that starts now. It is the last one of its kind again, if the two cannot be told apart. */
    MemoryAccess access(MemoryAccess.Kind kind, Completion... completions) {
        MemoryAccess last = latest.get(kind);
        // Only the completions matter of an access that has some and is not an atomic write.
        if (last != null
                && last.endsWith(completions)
                && (last.tick == clock.tick() || (completions.length > 0 && !last.isAtomicWrite()))) {
            return last;
        }
        var access = new MemoryAccess(last == null ? kind : last.kind, clock, completions);
        latest.put(access.kind, access);
        return access;
    }
}
