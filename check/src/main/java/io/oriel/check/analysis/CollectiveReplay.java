package io.oriel.check.analysis;

import io.oriel.check.log.LogReader;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Replays collectives and fences. It orders their ranks, and reports those whose arguments do not match. */
final class CollectiveReplay {
    private record CallId(long scope, long number) {}

    /** @param hash 0 if the bytes are untyped */
    private record TypeSignature(long bytes, long hash, String description) {
        boolean matches(TypeSignature other) {
            return bytes == other.bytes && (hash == other.hash || hash == 0 || other.hash == 0);
        }

        /** Joins two blocks for the same neighbour. */
        TypeSignature plus(TypeSignature other) {
            return new TypeSignature(
                    bytes + other.bytes,
                    hash == 0 || other.hash == 0 ? 0 : hash + other.hash,
                    description + " and " + other.description);
        }
    }

    private record Arrival(
            int place,
            Timestamp moment,
            String site,
            String call,
            String operation,
            int root,
            Map<Integer, TypeSignature> sent,
            Map<Integer, TypeSignature> expected) {}

    private static final class Call {
        final Map<Integer, Arrival> arrivals = new LinkedHashMap<>();
        int ranksLeft;
        boolean isMismatched;

        Call(int size) {
            ranksLeft = size;
        }
    }

    private final Map<CallId, Call> calls = new HashMap<>();
    private final Findings findings;

    CollectiveReplay(Findings findings) {
        this.findings = findings;
    }

    void enter(RankReplay rank) {
        LogReader in = rank.in;
        var id = new CallId(in.next(), in.next());
        int size = in.nextInt();
        var arrival = new Arrival(
                in.nextInt(),
                rank.clock.release(),
                rank.nextName(),
                rank.nextName(),
                rank.nextName(),
                in.nextInt(),
                readBlocks(rank),
                readBlocks(rank));
        Call call = calls.computeIfAbsent(id, _ -> new Call(size));
        call.arrivals.put(arrival.place(), arrival);
        for (Arrival other : call.arrivals.values()) {
            call.isMismatched = call.isMismatched || differ(other, arrival);
        }
    }

    void leave(RankReplay rank) {
        var id = new CallId(rank.in.next(), rank.in.next());
        Call call = calls.get(id);
        for (int place : rank.in.nextInts()) {
            Arrival arrival = call == null ? null : call.arrivals.get(place);
            rank.clock.acquire(arrival == null ? null : arrival.moment());
        }
        if (call != null && --call.ranksLeft == 0) {
            calls.remove(id);
        }
    }

    private static Map<Integer, TypeSignature> readBlocks(RankReplay rank) {
        Map<Integer, TypeSignature> blocks = new HashMap<>();
        for (int left = rank.in.nextInt(); left > 0; left--) {
            int peer = rank.in.nextInt();
            long bytes = rank.in.next();
            long hash = rank.in.next();
            String type = rank.nextName();
            long size = rank.in.next();
            blocks.merge(
                    peer,
                    new TypeSignature(bytes, hash, bytes == 0 ? "nothing" : bytes / size + " of " + type),
                    TypeSignature::plus);
        }
        return blocks;
    }

    private boolean differ(Arrival one, Arrival other) {
        if (!one.call().equals(other.call())) {
            return report("calls", one, "is " + one.call(), other, "is " + other.call());
        } else if (one.root() != other.root()) {
            return report("roots", one, "has the root " + one.root(), other, "has the root " + other.root());
        } else if (!one.operation().equals(other.operation())) {
            return report("operations", one, "applies " + one.operation(), other, "applies " + other.operation());
        }
        return typesDiffer(one, other) || typesDiffer(other, one);
    }

    private boolean typesDiffer(Arrival sender, Arrival receiver) {
        TypeSignature sent = sender.sent().get(receiver.place());
        TypeSignature expected = receiver.expected().get(sender.place());
        return sent != null
                && expected != null
                && !sent.matches(expected)
                && report(
                        "type signatures",
                        sender,
                        "sends " + sent.description(),
                        receiver,
                        "expects " + expected.description());
    }

    private boolean report(String what, Arrival one, String does, Arrival other, String otherDoes) {
        if (findings.isNew(one.site(), other.site())) {
            findings.add("""
                mismatched collective: the %s differ
                  rank %d: %s, which %s
                  rank %d: %s, which %s
                  cure: all ranks of a communicator must make the same collective calls in the same order, with the same root, operation and type signature.""".formatted(
                    what, one.moment().rank(), one.site(), does, other.moment().rank(), other.site(), otherDoes));
        }
        return true;
    }
}
