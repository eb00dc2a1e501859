package io.oriel.check.analysis;

import io.oriel.check.log.LogEvent;
import io.oriel.check.log.RankStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The locks of one window: who holds them, and when they were released. An epoch follows the earlier ones only if one of the two is exclusive. */
final class WindowLocks {
    private record Holder(int rank, int target) {}

    private record Held(boolean isExclusive, String site) {}

    private final Map<Holder, Held> held = new HashMap<>();
    private final Map<Integer, Timestamp> lastExclusive = new HashMap<>();

    /** Each rank's last release of a shared lock, by target. */
    private final Map<Integer, Map<Integer, Timestamp>> lastShared = new HashMap<>();

    void lock(VectorClock clock, int target, boolean isExclusive, String site) {
        held.put(new Holder(clock.rank, target), new Held(isExclusive, site));
        if (target == LogEvent.ANY) {
            lastExclusive.values().forEach(clock::acquire);
        } else {
            clock.acquire(lastExclusive.get(target));
        }
        if (isExclusive) {
            lastShared.getOrDefault(target, Map.of()).values().forEach(clock::acquire);
            lastShared.getOrDefault(LogEvent.ANY, Map.of()).values().forEach(clock::acquire);
        }
    }

    void unlock(VectorClock clock, int target) {
        Held lock = held.remove(new Holder(clock.rank, target));
        if (lock != null && lock.isExclusive()) {
            lastExclusive.put(target, clock.release());
        } else if (lock != null) {
            lastShared.computeIfAbsent(target, _ -> new HashMap<>()).put(clock.rank, clock.release());
        }
    }

    Stream<String> describeHeld(int rank, String window) {
        return held.entrySet().stream()
                .filter(lock -> lock.getKey().rank() == rank)
                .map(lock -> "holds %s lock on %s of %s, from %s"
                        .formatted(
                                lock.getValue().isExclusive() ? "the exclusive" : "a shared",
                                lock.getKey().target() == LogEvent.ANY
                                        ? "all ranks"
                                        : "rank " + lock.getKey().target(),
                                window,
                                lock.getValue().site()));
    }

    /** Returns the ranks that hold a lock which keeps another from being granted. */
    List<Integer> holdersAgainst(RankStatus.WantedLock wanted) {
        return held.entrySet().stream()
                .filter(lock -> wanted.isExclusive() || lock.getValue().isExclusive())
                .map(Map.Entry::getKey)
                .filter(holder -> holder.target() == wanted.target()
                        || holder.target() == LogEvent.ANY
                        || wanted.target() == LogEvent.ANY)
                .map(Holder::rank)
                .toList();
    }
}
