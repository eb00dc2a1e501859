package io.oriel.race;

import io.oriel.Flavor;
import io.oriel.accumulate.Accumulator;
import io.oriel.accumulate.Policy;
import io.oriel.backend.Backend;
import io.oriel.backend.Link;
import io.oriel.channel.Switchboard;
import io.oriel.control.Control;
import io.oriel.control.Presence;
import io.oriel.count.Counters;
import io.oriel.count.WindowCounters;
import io.oriel.group.Members;
import io.oriel.memory.Raw;
import io.oriel.peer.Span;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.Links;
import io.oriel.progress.Progress;
import io.oriel.progress.WaitClock;
import io.oriel.progress.Waiting;
import java.lang.foreign.Arena;
import java.lang.reflect.Proxy;
import java.util.stream.IntStream;

/** One window of three ranks that map each other, all in this JVM. Every run of a race uses the same memory. */
public final class Node {
    private static final int RANKS = 3;

    private static final long CONTROL_BYTES = 4096;
    private static final long DATA_BYTES = 256;
    private static final long BYTES = RANKS * (CONTROL_BYTES + DATA_BYTES);
    private static final long BASE =
            Arena.global().allocate(BYTES, Control.LINE).address();

    /** Nothing is sent, so a wait finds no messages and no dead peers. */
    private static final Progress PROGRESS = new Progress(new Links(
            0,
            standIn(Backend.class, 0),
            new Link[] {standIn(Link.class, Link.State.RUNNING)},
            null,
            new byte[0][],
            false,
            1));

    private static final Switchboard SWITCHBOARD = new Switchboard(PROGRESS);
    private static final Counters COUNTERS = new Counters(0, () -> 0, () -> 0, new WaitClock());

    private Node() {}

    public static void reset() {
        Raw.zero(BASE, BYTES);
    }

    public static Waiting waiting() {
        return PROGRESS.waiting();
    }

    public static long control(int rank) {
        return BASE + rank * (CONTROL_BYTES + DATA_BYTES);
    }

    public static long data(int rank) {
        return control(rank) + CONTROL_BYTES;
    }

    /** Returns the window's ranks as one of them sees them, all opened. */
    public static Targets targets(int self) {
        var counters = new WindowCounters(COUNTERS, 1, Flavor.ALLOCATE, Members.world(RANKS, self), DATA_BYTES);
        var targets = new Targets(
                counters,
                rank -> new Target.Way(1, data(rank), new Span(0, DATA_BYTES, data(rank), null), control(rank), null),
                SWITCHBOARD);
        IntStream.range(0, RANKS).forEach(targets::get);
        return targets;
    }

    public static Accumulator accumulator(int self) {
        long[] controls = IntStream.range(0, RANKS).mapToLong(Node::control).toArray();
        return new Accumulator(
                new Policy(Policy.Words.MESSAGE, false),
                new Presence(Control.SINGLES, control(self), controls, waiting()),
                waiting());
    }

    private static <T> T standIn(Class<T> type, Object answer) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (_, _, _) -> answer));
    }
}
