package io.oriel.stats;

import io.oriel.error.ErrorClass;
import io.oriel.progress.WaitClock;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one process does with its windows. Nothing is counted until somebody observes it. Thread-safe. */
public final class EngineStats {
    private final int process;
    private final LongSupplier pendingOperations;
    private final LongSupplier fabricRetries;
    private final WaitClock waitClock;
    private final Map<Long, WindowStats> live = new ConcurrentHashMap<>();
    private volatile StatsListener[] observers = {};

    public EngineStats(int process, LongSupplier pendingOperations, LongSupplier fabricRetries, WaitClock waitClock) {
        this.waitClock = waitClock;
        this.process = process;
        this.pendingOperations = pendingOperations;
        this.fabricRetries = fabricRetries;
    }

    /** Returns this process's rank in the job. */
    public int process() {
        return process;
    }

    /** Returns how many orders and transfers, of all windows, are not yet known to be complete at their targets. */
    public long pendingOperations() {
        // The parts are read without a lock, so answers may be seen before their orders.
        return Math.max(0, pendingOperations.getAsLong());
    }

    /** Returns how often a fabric has had no room for a message or a transfer. */
    public long fabricRetries() {
        return fabricRetries.getAsLong();
    }

    /** Starts counting, and tells an observer of the live windows and of all that follows. */
    public synchronized void observe(StatsListener observer) {
        waitClock.start();
        for (WindowStats window : live.values()) {
            window.start();
            observer.opened(window);
        }
        observers = Stream.concat(Arrays.stream(observers), Stream.of(observer)).toArray(StatsListener[]::new);
    }

    /** Tells an observer no more. The windows that are counted stay so. */
    public synchronized void forget(StatsListener observer) {
        observers = Arrays.stream(observers)
                .filter(other -> !other.equals(observer))
                .toArray(StatsListener[]::new);
    }

    /** Names a window, given its job-wide number, for a message. */
    public String describe(long window) {
        WindowStats known = live.get(window);
        return known != null ? known.toString() : WindowStats.describe(window, "");
    }

    /** Reports that a call threw; the window is null if it was to create one. */
    public void failed(@Nullable WindowStats window, ErrorClass errorClass) {
        for (StatsListener observer : observers) {
            observer.failed(window, errorClass);
        }
    }

    /** Reports what this thread has waited since its last report, as a wait outside any window. */
    public void countWait(WaitKind wait) {
        waited(null, wait, waitClock.take());
    }

    void waited(@Nullable WindowStats window, WaitKind wait, long nanos) {
        if (nanos > 0) {
            for (StatsListener observer : observers) {
                observer.waited(window, wait, nanos);
            }
        }
    }

    WaitClock waitClock() {
        return waitClock;
    }

    StatsListener[] observers() {
        return observers;
    }

    synchronized void open(WindowStats window) {
        live.put(window.id(), window);
        for (StatsListener observer : observers) {
            window.start();
            observer.opened(window);
        }
    }

    synchronized void renamed(WindowStats window) {
        if (live.containsKey(window.id())) {
            for (StatsListener observer : observers) {
                observer.renamed(window);
            }
        }
    }

    synchronized void used(WindowStats window) {
        if (live.containsKey(window.id())) {
            for (StatsListener observer : observers) {
                observer.used(window);
            }
        }
    }

    synchronized void close(WindowStats window) {
        if (live.remove(window.id()) != null) {
            for (StatsListener observer : observers) {
                observer.closed(window);
            }
        }
    }
}
