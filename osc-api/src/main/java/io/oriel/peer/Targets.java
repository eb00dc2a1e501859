package io.oriel.peer;

import io.oriel.Request;
import io.oriel.Team;
import io.oriel.channel.Channel;
import io.oriel.channel.Faults;
import io.oriel.channel.Switchboard;
import io.oriel.count.WindowCounters;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.Members;
import io.oriel.progress.Done;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The ranks of a window. Each is opened on first use, so that a far one costs no connection before. Thread-safe. */
public final class Targets {
    private final long window;
    private final WindowCounters counters;
    private final Members group;
    private final IntFunction<Target.Way> ways;
    private final Switchboard switchboard;
    private final Faults faults = new Faults();

    /** Read without a lock: a target's fields are final, or start at their defaults. */
    private final @Nullable Target[] opened;

    private volatile @Nullable Used newest;
    private volatile boolean freed;

    /** The channels of the opened ranks, newest first. */
    private record Used(Channel channel, @Nullable Used older) {}

    public Targets(WindowCounters counters, IntFunction<Target.Way> ways, Switchboard switchboard) {
        this.counters = counters;
        this.window = counters.id();
        this.group = counters.group();
        this.ways = ways;
        this.switchboard = switchboard;
        opened = new Target[group.size()];
    }

    /** Returns the window's job-wide number. */
    public long window() {
        return window;
    }

    public Members group() {
        return group;
    }

    public WindowCounters counters() {
        return counters;
    }

    public Faults faults() {
        return faults;
    }

    /**
     * Returns a rank.
     *
     * @throws OrielException WIN once the window is freed; RANK
     */
    public Target get(int rank) {
        Target target = peek(rank);
        return target != null ? target : open(rank);
    }

    /** Like {@link #get}, but returns null for {@link Team#PROC_NULL}. */
    public @Nullable Target getUnlessNone(int rank) {
        Target target = peek(rank);
        if (target == null && rank == Team.PROC_NULL) {
            checkLive();
            return null;
        }
        return target != null ? target : open(rank);
    }

    /** Returns a rank if it has been opened, and the window is not freed. */
    public @Nullable Target peek(int rank) {
        return peek(opened, rank);
    }

    /** Returns what {@link #peek} reads, for a fast path to keep one load nearer. */
    public @Nullable Target[] table() {
        return opened;
    }

    public static @Nullable Target peek(@Nullable Target[] table, int rank) {
        return rank >= 0 && rank < table.length ? table[rank] : null;
    }

    /** Tells whether every rank is open, and needs nothing but loads, stores and the CPU's atomics. */
    public boolean areAllMapped() {
        return newest == null && Arrays.stream(opened).allMatch(Objects::nonNull);
    }

    public void checkLive() {
        if (freed) {
            throw new OrielException(ErrorClass.WIN, "the window is freed");
        }
    }

    public boolean isFreed() {
        return freed;
    }

    public void free() {
        synchronized (this) {
            freed = true;
            Arrays.fill(opened, null);
        }
        counters.close();
    }

    /** Tells whether any operation so far may be incomplete. */
    public boolean hasPending() {
        return hasPendingBeside(null);
    }

    /** Tells whether any operation so far may be incomplete, other than those on one channel. */
    public boolean hasPendingBeside(@Nullable Channel exempt) {
        for (Used used = newest; used != null; used = used.older()) {
            if (!used.channel().equals(exempt) && !used.channel().isIdle()) {
                return true;
            }
        }
        return false;
    }

    /** Returns once all operations so far are complete at their targets. */
    public void complete() {
        Used all = newest;
        for (Used used = all; used != null; used = used.older()) {
            used.channel().concerning(window).push();
        }
        for (Used used = all; used != null; used = used.older()) {
            used.channel().complete();
        }
    }

    /** Returns once no operation so far needs its buffers any more. */
    public void completeLocally() {
        dispatch();
        for (Used used = newest; used != null; used = used.older()) {
            used.channel().completeLocally();
        }
    }

    /** Returns a request for the local completion of an operation that this thread has just started on a rank. */
    public Request request(int rank, boolean fetches) {
        Target target = peek(rank);
        return target != null && target.hasChannel() ? target.channel().request(fetches, faults) : Done.REQUEST;
    }

    /** Sends off the operations that have gathered. */
    public void dispatch() {
        for (Used used = newest; used != null; used = used.older()) {
            used.channel().concerning(window).dispatch();
        }
    }

    private synchronized Target open(int rank) {
        checkLive();
        if (rank < 0 || rank >= opened.length) {
            throw new OrielException(
                    ErrorClass.RANK, "rank " + rank + " is not among the window's ranks, 0 to " + (opened.length - 1));
        }
        Target target = opened[rank];
        if (target == null) {
            int process = group.process(rank);
            Target.Way way = ways.apply(rank);
            Channel channel = null;
            if (!way.isAllMapped()) {
                channel = switchboard.channel(process);
                newest = new Used(channel, newest);
            }
            target = new Target(rank, process, window, way, channel, faults);
            opened[rank] = target;
        }
        return target;
    }
}
