package io.oriel.stats;

import io.oriel.error.ErrorClass;
import io.oriel.progress.WaitClock;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of one process, and the list of their listeners. Nothing is counted until there is a listener. Any
 * thread may call it.
 */
public final class EngineStats {
    private final int worldRank;
    private final LongSupplier pendingOperations;
    private final LongSupplier networkRetries;
    private final WaitClock waitClock;
    private final Map<Long, WindowStats> live = new ConcurrentHashMap<>();
    private volatile StatsListener[] listeners = {};

    public EngineStats(
            int worldRank, LongSupplier pendingOperations, LongSupplier networkRetries, WaitClock waitClock) {
        this.waitClock = waitClock;
        this.worldRank = worldRank;
        this.pendingOperations = pendingOperations;
        this.networkRetries = networkRetries;
    }

    /** Returns this process's rank in the job. */
    public int worldRank() {
        return worldRank;
    }

    /** Returns how many operations of all windows are not yet known to be complete at their targets. */
    public long pendingOperations() {
        // The counts are read without a lock, so a reply may be seen before the operations that it covers.
        return Math.max(0, pendingOperations.getAsLong());
    }

    /** Returns how often a network transport has had no room for a message or an RMA operation. */
    public long networkRetries() {
        return networkRetries.getAsLong();
    }

    /** Starts counting, and tells a listener of the windows that are open and of all later events. */
    public synchronized void addListener(StatsListener listener) {
        waitClock.start();
        for (WindowStats window : live.values()) {
            window.start();
            listener.opened(window);
        }
        listeners = Stream.concat(Arrays.stream(listeners), Stream.of(listener)).toArray(StatsListener[]::new);
    }

    /** Removes a listener. The windows that are being counted go on being counted. */
    public synchronized void removeListener(StatsListener listener) {
        listeners = Arrays.stream(listeners)
                .filter(other -> !other.equals(listener))
                .toArray(StatsListener[]::new);
    }

    /** Reports that a call threw. The window is null if the call was to create one. */
    public void failed(@Nullable WindowStats window, ErrorClass errorClass) {
        for (StatsListener listener : listeners) {
            listener.failed(window, errorClass);
        }
    }

    /** Reports how long this thread has waited since its last report, as a wait outside any window. */
    public void recordWait(WaitKind waitKind) {
        waited(null, waitKind, waitClock.take());
    }

    void waited(@Nullable WindowStats window, WaitKind waitKind, long nanos) {
        if (nanos > 0) {
            for (StatsListener listener : listeners) {
                listener.waited(window, waitKind, nanos);
            }
        }
    }

    WaitClock waitClock() {
        return waitClock;
    }

    StatsListener[] listeners() {
        return listeners;
    }

    synchronized void open(WindowStats window) {
        live.put(window.id(), window);
        for (StatsListener listener : listeners) {
            window.start();
            listener.opened(window);
        }
    }

    synchronized void renamed(WindowStats window) {
        if (live.containsKey(window.id())) {
            for (StatsListener listener : listeners) {
                listener.renamed(window);
            }
        }
    }

    synchronized void used(WindowStats window) {
        if (live.containsKey(window.id())) {
            for (StatsListener listener : listeners) {
                listener.used(window);
            }
        }
    }

    synchronized void close(WindowStats window) {
        if (live.remove(window.id()) != null) {
            for (StatsListener listener : listeners) {
                listener.closed(window);
            }
        }
    }
}
