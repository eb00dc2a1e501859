package io.oriel.tests.check;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;

/**
 * A program as a list of steps, and its races by MPI's rules. The model shares nothing with the checker: it builds the graph of all events, and asks
 * whether the end of one access reaches the start of another.
 */
final class HappensBeforeModel {
    enum Verb {
        PUT,
        GET,
        ACCUMULATE,
        LOAD,
        STORE,
        FLUSH,
        FLUSH_LOCAL,
        MESSAGE,
        NOTIFICATION,
        BARRIER,
        FENCE;

        boolean synchronises() {
            return compareTo(FLUSH) >= 0;
        }

        boolean writes() {
            return this == PUT || this == ACCUMULATE || this == STORE;
        }
    }

    /** A rank's call on a peer. An access covers two words from its index on. All ranks make a barrier or a fence. */
    record Step(Verb verb, int rank, int peer, int index) {
        int target() {
            return verb == Verb.LOAD || verb == Verb.STORE ? rank : peer;
        }
    }

    /** @param ends the events at any of which the access is complete */
    private record Access(Step step, BitSet before, BitSet ends) {}

    /** The events that happen before each rank's next one. */
    private final BitSet[] past;

    private final List<Access> accesses = new ArrayList<>();
    private int events;

    private HappensBeforeModel(int ranks) {
        past = new BitSet[ranks];
        Arrays.setAll(past, _ -> new BitSet());
    }

    static boolean hasRace(List<Step> program, int ranks) {
        var model = new HappensBeforeModel(ranks);
        program.forEach(model::add);
        for (int second = 0; second < model.accesses.size(); second++) {
            for (int first = 0; first < second; first++) {
                if (race(model.accesses.get(first), model.accesses.get(second))) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean race(Access first, Access second) {
        Step one = first.step();
        Step other = second.step();
        return one.target() == other.target()
                && Math.abs(one.index() - other.index()) < 2
                && (one.verb().writes() || other.verb().writes())
                && !(one.verb() == Verb.ACCUMULATE && other.verb() == Verb.ACCUMULATE)
                && !first.ends().intersects(second.before());
    }

    private void add(Step step) {
        int rank = step.rank();
        switch (step.verb()) {
            case PUT, GET, ACCUMULATE -> accesses.add(new Access(step, (BitSet) past[rank].clone(), new BitSet()));
            case LOAD, STORE -> {
                accesses.add(new Access(step, (BitSet) past[rank].clone(), new BitSet()));
                accesses.getLast().ends().set(event(rank));
            }
            case FLUSH -> complete(rank, earlier -> earlier.rank() == rank && earlier.peer() == step.peer());
            case FLUSH_LOCAL ->
                complete(
                        rank,
                        earlier ->
                                earlier.rank() == rank && earlier.peer() == step.peer() && earlier.verb() == Verb.GET);
            case MESSAGE -> past[step.peer()].or(past[rank]);
            case NOTIFICATION -> {
                past[step.peer()].or(past[rank]);
                complete(step.peer(), earlier -> earlier.rank() == rank && earlier.peer() == step.peer());
            }
            case BARRIER, FENCE -> {
                var all = new BitSet();
                for (int each = 0; each < past.length; each++) {
                    int origin = each;
                    complete(origin, earlier -> step.verb() == Verb.FENCE && earlier.rank() == origin);
                    all.or(past[origin]);
                }
                Arrays.stream(past).forEach(known -> known.or(all));
            }
        }
    }

    private void complete(int rank, Predicate<Step> isCovered) {
        int event = event(rank);
        accesses.stream()
                .filter(access -> access.step().verb() != Verb.LOAD
                        && access.step().verb() != Verb.STORE
                        && isCovered.test(access.step()))
                .forEach(access -> access.ends().set(event));
    }

    private int event(int rank) {
        past[rank].set(events);
        return events++;
    }
}
