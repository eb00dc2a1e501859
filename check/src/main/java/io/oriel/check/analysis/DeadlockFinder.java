package io.oriel.check.analysis;

import io.oriel.check.log.LogEvent;
import io.oriel.check.log.RankStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Finds the largest set of ranks that wait only for each other, or for ranks that have closed the job. The ranks report at different moments, so
 * such a set is a deadlock only once each member has been seen to stay in the same waits for some more time.
 */
final class DeadlockFinder {
    private final List<RankReplay> ranks;
    private final Set<RankStatus.State> blocked;
    private final long confirmMillis;
    private final Function<RankStatus.WantedLock, List<Integer>> holders;

    /** The ranks of the suspected deadlock, with their status when it was first suspected. */
    private Map<Integer, RankStatus> suspects = Map.of();

    DeadlockFinder(
            List<RankReplay> ranks,
            Set<RankStatus.State> blocked,
            Duration timeToConfirm,
            Function<RankStatus.WantedLock, List<Integer>> holders) {
        this.holders = holders;
        this.ranks = ranks;
        this.blocked = blocked;
        confirmMillis = timeToConfirm.toMillis();
    }

    /** Returns the ranks of a deadlock, or none. */
    List<RankReplay> find() {
        List<RankReplay> stuck = stuck();
        boolean isSame = stuck.size() == suspects.size()
                && stuck.stream()
                        .allMatch(rank -> suspects.containsKey(rank.rank)
                                && first(rank).waits() == rank.status.waits()
                                && first(rank).state() == rank.status.state());
        if (!isSame) {
            suspects = stuck.stream().collect(Collectors.toMap(rank -> rank.rank, rank -> rank.status));
            return List.of();
        }
        List<RankReplay> waiting = stuck.stream()
                .filter(rank -> blocked.contains(rank.status.state()))
                .toList();
        return !waiting.isEmpty()
                        && waiting.stream()
                                .allMatch(rank ->
                                        rank.status.millis() - first(rank).millis() >= confirmMillis)
                ? stuck
                : List.of();
    }

    private RankStatus first(RankReplay rank) {
        return Objects.requireNonNull(suspects.get(rank.rank));
    }

    private List<RankReplay> stuck() {
        Set<Integer> stuck = new TreeSet<>();
        ranks.stream()
                .filter(rank -> rank.status.state() == RankStatus.State.CLOSED || blocked.contains(rank.status.state()))
                .forEach(rank -> stuck.add(rank.rank));
        for (boolean shrinks = true; shrinks; ) {
            shrinks = stuck.removeIf(rank -> mayGoOn(ranks.get(rank).status, stuck));
        }
        return stuck.stream().map(ranks::get).toList();
    }

    /** A lock needs all its holders to go on. If it has none, the waiter is queued behind a rank that the log does not name. */
    private boolean mayGoOn(RankStatus status, Set<Integer> stuck) {
        boolean anyRuns = stuck.size() < ranks.size();
        return status.peers().stream().anyMatch(peer -> peer == LogEvent.ANY ? anyRuns : !stuck.contains(peer))
                || (anyRuns
                        && status.locks().stream()
                                .anyMatch(lock -> holders.apply(lock).stream().noneMatch(stuck::contains)));
    }
}
