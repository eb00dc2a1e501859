package io.oriel.check.analysis;

import io.oriel.check.log.EpochKind;
import io.oriel.check.log.LogEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** The completions that one rank's operations on one window are still waiting for. */
final class OpenOperations {
    /** The operations on one target through the window or one context. */
    static final class Channel {
        final int scope;
        final int target;
        final Completion remote = new Completion();
        Completion local = new Completion();

        /** The moment at which the target learns, from a notification or its wait, that the operations are complete. */
        Completion atTarget = new Completion();

        private Channel(int scope, int target) {
            this.scope = scope;
            this.target = target;
        }

        /** Returns the target's completion of all operations so far. */
        Completion seal() {
            Completion sealed = atTarget;
            atTarget = new Completion(sealed);
            return sealed;
        }
    }

    /** Bytes that an atomic is reading into a buffer. */
    record Fetch(Channel channel, long thread, ShadowMemory memory, long from, long to) {}

    /** The thread of a fetch that any flush ends. */
    private static final long ANY_THREAD = -1;

    private record PendingRequest(Channel channel, Completion completion, List<Fetch> fetches) {}

    EpochKind epoch = EpochKind.PASSIVE;

    private final VectorClock clock;
    private final Map<Long, Channel> channels = new HashMap<>();
    private final Map<Long, PendingRequest> requests = new HashMap<>();
    private List<Fetch> fetches = new ArrayList<>();

    OpenOperations(VectorClock clock) {
        this.clock = clock;
    }

    Channel channel(int scope, int target) {
        long key = (long) scope << 40 | target;
        Channel channel = channels.get(key);
        if (channel == null) {
            channel = new Channel(scope, target);
            channels.put(key, channel);
        }
        return channel;
    }

    Completion request(long id, Channel channel) {
        return pending(id, channel).completion();
    }

    void addFetch(long request, Fetch fetch) {
        (request == 0 ? fetches : pending(request, fetch.channel()).fetches()).add(fetch);
    }

    void completeRequest(long id) {
        PendingRequest request = requests.remove(id);
        if (request != null) {
            request.completion().happen(clock);
            request.fetches().forEach(this::observe);
        }
    }

    void flush(int scope, int target, boolean remote) {
        for (Iterator<Channel> all = channels.values().iterator(); all.hasNext(); ) {
            Channel channel = all.next();
            if (covers(scope, target, channel)) {
                channel.local.happen(clock);
                channel.local = new Completion();
                if (remote) {
                    channel.remote.happen(clock);
                    all.remove();
                }
            }
        }
    }

    /** Orders the rank after the writes that the flushed atomics have read. */
    void observeFetches(int scope, int target, long thread) {
        requests.values().removeIf(request -> {
            boolean isFlushed = covers(scope, target, request.channel());
            if (isFlushed) {
                fetches.addAll(request.fetches());
            }
            return isFlushed;
        });
        List<Fetch> all = fetches;
        fetches = all.isEmpty() ? all : new ArrayList<>();
        for (Fetch fetch : all) {
            if (!covers(scope, target, fetch.channel())) {
                fetches.add(fetch);
                continue;
            }
            observe(fetch);
            // Another thread's atomic may have been logged, but not yet made.
            if (fetch.thread() != thread && fetch.thread() != ANY_THREAD) {
                fetches.add(new Fetch(fetch.channel(), ANY_THREAD, fetch.memory(), fetch.from(), fetch.to()));
            }
        }
    }

    /** Ends an access epoch on a target, and returns what that target's wait will complete. */
    List<Completion> complete(int target) {
        flush(0, target, false);
        List<Completion> completions = channels.values().stream()
                .filter(channel -> channel.target == target)
                .map(channel -> channel.atTarget)
                .toList();
        channels.values().removeIf(channel -> channel.target == target);
        return completions;
    }

    private PendingRequest pending(long id, Channel channel) {
        return requests.computeIfAbsent(id, _ -> new PendingRequest(channel, new Completion(), new ArrayList<>(0)));
    }

    private void observe(Fetch fetch) {
        fetch.memory().observe(clock, fetch.from(), fetch.to());
    }

    private static boolean covers(int scope, int target, Channel channel) {
        return (scope == 0 || scope == channel.scope) && (target == LogEvent.ANY || target == channel.target);
    }
}
