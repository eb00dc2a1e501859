package io.oriel.check.analysis;

import io.oriel.check.log.EpochKind;
import io.oriel.check.log.LogEvent;
import io.oriel.check.log.LogReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The state of one window on all its ranks, and the replay of its synchronisation calls. */
final class WindowReplay {
    private record Pair(int rank, int other) {}

    private record AccessEnd(Timestamp moment, List<Completion> operations) {}

    final WindowLocks locks = new WindowLocks();

    private final ShadowBudget budget;
    private final Findings findings;
    private final List<VectorClock> clocks;
    private final @Nullable ShadowMemory[] memories;
    private final @Nullable OpenOperations[] operations;
    private final Map<Pair, NotificationCounter> counters = new HashMap<>();

    /** The latest post by a target for an origin. The next has to wait for that origin. */
    private final Map<Pair, Timestamp> posts = new HashMap<>();

    /** The completes by an origin that a target has not waited for. An origin without operations can be several epochs ahead. */
    private final Map<Pair, Deque<AccessEnd>> completes = new HashMap<>();

    private String title = "";
    private int ranksLeft;

    WindowReplay(int size, List<VectorClock> clocks, ShadowBudget budget, Findings findings) {
        ranksLeft = size;
        memories = new ShadowMemory[clocks.size()];
        operations = new OpenOperations[clocks.size()];
        this.clocks = clocks;
        this.budget = budget;
        this.findings = findings;
    }

    String title() {
        return title;
    }

    /** A name that one rank has set is better than the site at which another has created the window. */
    void offerTitle(String offered) {
        title = title.isEmpty() || offered.endsWith("\"") ? offered : title;
    }

    ShadowMemory memory(int rank) {
        ShadowMemory memory = memories[rank];
        if (memory == null) {
            memory = new ShadowMemory(this::title, rank, budget, findings);
            memories[rank] = memory;
        }
        return memory;
    }

    OpenOperations operations(int rank) {
        OpenOperations open = operations[rank];
        if (open == null) {
            open = new OpenOperations(clocks.get(rank));
            operations[rank] = open;
        }
        return open;
    }

    /** Notes that one rank has freed the window, and tells whether all have. */
    boolean free() {
        if (--ranksLeft == 0) {
            budget.release(Stream.of(memories).filter(Objects::nonNull).collect(Collectors.toSet()));
        }
        return ranksLeft == 0;
    }

    /** Replays an event whose window has been read. */
    void replay(LogEvent event, RankReplay rank) {
        LogReader in = rank.in;
        VectorClock clock = rank.clock;
        OpenOperations open = operations(rank.rank);
        switch (event) {
            case FLUSH -> flush(open, in.nextInt(), in.nextInt(), in.nextFlag(), in.next());
            case REQUEST_COMPLETE -> open.completeRequest(in.next());
            case FETCHED -> {
                ShadowMemory memory = memory(in.nextInt());
                long offset = in.next();
                memory.observe(clock, offset, offset + in.next());
            }
            case EPOCH -> open.epoch = EpochKind.values()[in.nextInt()];
            case LOCK -> locks.lock(clock, in.nextInt(), in.nextFlag(), rank.nextName());
            case UNLOCK -> locks.unlock(clock, in.nextInt());
            case POST -> posts.put(new Pair(rank.rank, in.nextInt()), clock.release());
            case POST_SEEN -> clock.acquire(posts.get(new Pair(in.nextInt(), rank.rank)));
            case COMPLETE -> {
                int target = in.nextInt();
                List<Completion> complete = open.complete(target);
                completes
                        .computeIfAbsent(new Pair(rank.rank, target), _ -> new ArrayDeque<>())
                        .add(new AccessEnd(clock.release(), complete));
            }
            case COMPLETE_SEEN -> {
                AccessEnd end = completes
                        .getOrDefault(new Pair(in.nextInt(), rank.rank), new ArrayDeque<>())
                        .poll();
                if (end != null) {
                    clock.acquire(end.moment());
                    end.operations().forEach(completion -> completion.happen(clock));
                }
            }
            case NOTIFY -> {
                OpenOperations.Channel channel = open.channel(in.nextInt(), in.nextInt());
                counter(channel.target, in.nextInt()).add(clock.release(), channel.seal());
            }
            case NOTIFIED -> counter(rank.rank, in.nextInt()).reach(in.next());
            default -> throw new IllegalArgumentException(event + " is no event of a window");
        }
    }

    private static void flush(OpenOperations open, int scope, int target, boolean remote, long thread) {
        open.flush(scope, target, remote);
        if (thread != 0) {
            open.observeFetches(scope, target, thread);
        }
    }

    private NotificationCounter counter(int rank, int counter) {
        return counters.computeIfAbsent(
                new Pair(rank, counter), _ -> new NotificationCounter(clocks.get(rank), findings));
    }
}
