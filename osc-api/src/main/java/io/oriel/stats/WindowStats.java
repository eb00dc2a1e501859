package io.oriel.stats;

import io.oriel.Flavor;
import io.oriel.error.ErrorClass;
import io.oriel.error.context.ErrorContext;
import io.oriel.group.RankGroup;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What one rank does with one window. Until it is observed, each of the engine's calls is one branch. Thread-safe.
 *
 * <p>An operation counts at its origin, once it has passed its checks, unless it is empty or goes to no process. Its
 * bytes are those that it touches in the target's window.
 */
public final class WindowStats {
    private static final int ROUTES = DataPath.values().length;

    // The cells: for each kind and route, operations and bytes; native and emulated atomics; bytes by rank and route.
    private static final int NATIVE = 2 * ROUTES * RmaOp.values().length;
    private static final int EMULATED = NATIVE + 1;
    private static final int BY_RANK = EMULATED + 1;

    private final EngineStats counters;
    private final long id;
    private final Flavor flavor;
    private final RankGroup group;
    private final long creator = Thread.currentThread().threadId();
    private final AtomicLong exposedBytes;
    private volatile String name = "";

    /** Null until the window is observed. Racy: a thread that is late to see it misses a few operations. */
    private @Nullable StripedCounters tally;

    public WindowStats(EngineStats counters, long id, Flavor flavor, RankGroup group, long exposedBytes) {
        this.counters = counters;
        this.id = id;
        this.flavor = flavor;
        this.group = group;
        this.exposedBytes = new AtomicLong(exposedBytes);
    }

    // For observers.

    /** Returns the window's job-wide number, which is the same on all its ranks and never reused. */
    public long id() {
        return id;
    }

    /** Returns the name that the program gave the window, or "". */
    public String name() {
        return name;
    }

    public Flavor flavor() {
        return flavor;
    }

    public RankGroup group() {
        return group;
    }

    /** Returns the bytes of this rank's memory in the window. */
    public long exposedBytes() {
        return exposedBytes.get();
    }

    public long operations(RmaOp kind, DataPath route) {
        return sum(cell(kind, route));
    }

    public long bytes(RmaOp kind, DataPath route) {
        return sum(cell(kind, route) + 1);
    }

    /** Returns the bytes of all operations that took a route to a rank of the window. */
    public long bytesWith(int rank, DataPath route) {
        return sum(cell(rank, route));
    }

    /** Returns the accumulates and swaps that were atomics of the CPU or the fabric, with no lock, message or loop. */
    public long nativeAtomics() {
        return sum(NATIVE);
    }

    /** Returns the other accumulates and swaps. */
    public long emulatedAtomics() {
        return sum(EMULATED);
    }

    @Override
    public String toString() {
        return describe(id, name);
    }

    // For the engine.

    /** Says who is in which call on this window, for the front of an error message. */
    public String place(String call) {
        return "rank " + group.rank() + ", " + this + ", " + ErrorContext.callMade(call);
    }

    /** Tells whether anything is counted, for a caller that has to work out what. */
    public boolean isOn() {
        return tally != null;
    }

    public void count(RmaOp kind, DataPath route, int rank, long bytes) {
        StripedCounters on = tally;
        if (on != null && on.add(cell(kind, route), cell(rank, route), bytes)) {
            counters.used(this);
        }
    }

    /** Counts an accumulate or a swap. */
    public void countAtomic(RmaOp kind, DataPath route, int rank, long bytes, boolean isNative) {
        StripedCounters on = tally;
        if (on != null) {
            boolean first = on.add(cell(kind, route), cell(rank, route), bytes);
            if (on.increment(isNative ? NATIVE : EMULATED) || first) {
                counters.used(this);
            }
        }
    }

    /** Returns the start of a wait, for {@link #waited}. */
    public long clock() {
        return tally == null ? 0 : System.nanoTime() | 1;
    }

    /** Reports the whole time since {@link #clock} as one wait; with a start of 0, it is the same as {@link #countWait}. */
    public void waited(WaitKind wait, long start) {
        if (tally != null) {
            long measured = counters.waitClock().take();
            counters.waited(this, wait, start == 0 ? measured : Math.max(1, System.nanoTime() - start));
        }
    }

    /** Reports what this thread has waited since its last report, if it has waited at all. */
    public void countWait(WaitKind wait) {
        waited(wait, 0);
    }

    public void addWait(WaitKind wait, long nanos) {
        counters.waited(this, wait, nanos);
    }

    public void contended() {
        for (StatsListener observer : counters.observers()) {
            observer.contended(this);
        }
    }

    public void failed(ErrorClass errorClass) {
        counters.failed(this, errorClass);
    }

    public void addExposedBytes(long change) {
        exposedBytes.addAndGet(change);
    }

    /** Announces the window, once all its ranks have created it. */
    public void open() {
        counters.open(this);
    }

    public void rename(String name) {
        this.name = name;
        counters.renamed(this);
    }

    public void close() {
        counters.close(this);
    }

    /** Under the lock of the process's counters. */
    void start() {
        if (tally == null) {
            tally = new StripedCounters(BY_RANK + ROUTES * group.size(), creator);
        }
    }

    static String describe(long id, String name) {
        return name.isEmpty() ? "window " + (id & 0xffffffffL) : "window \"" + name + '"';
    }

    private long sum(int cell) {
        StripedCounters on = tally;
        return on == null ? 0 : on.sum(cell);
    }

    private static int cell(int rank, DataPath route) {
        return BY_RANK + rank * ROUTES + route.ordinal();
    }

    private static int cell(RmaOp kind, DataPath route) {
        return 2 * (kind.ordinal() * ROUTES + route.ordinal());
    }
}
