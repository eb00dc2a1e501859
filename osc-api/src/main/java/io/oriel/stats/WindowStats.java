package io.oriel.stats;

import io.oriel.Flavor;
import io.oriel.error.ErrorClass;
import io.oriel.error.context.ErrorContext;
import io.oriel.group.RankGroup;
import io.oriel.progress.WaitScope;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of one rank's use of one window. Until there is a listener, counting costs one branch. Any thread may
 * call it.
 *
 * <p>An operation is counted at its origin, once it has passed its checks, unless it is empty or its target is
 * {@code PROC_NULL}. Its bytes are those that it touches in the target's window.
 */
public final class WindowStats implements WaitScope {
    private static final int DATA_PATHS = DataPath.values().length;

    // The counters begin with operations and bytes for each kind and data path. Native and emulated atomics follow, and
    // then the bytes for each rank and data path.
    private static final int NATIVE = 2 * DATA_PATHS * RmaOp.values().length;
    private static final int EMULATED = NATIVE + 1;
    private static final int BY_RANK = EMULATED + 1;

    private final EngineStats engineStats;
    private final long id;
    private final Flavor flavor;
    private final RankGroup group;
    private final long creator = Thread.currentThread().threadId();
    private final AtomicLong exposedBytes;
    private volatile String name = "";

    /**
     * This field is null until there is a listener. It is not volatile, so a thread that sees it late misses a few
     * operations.
     */
    private @Nullable StripedCounters counters;

    public WindowStats(EngineStats stats, long id, Flavor flavor, RankGroup group, long exposedBytes) {
        this.engineStats = stats;
        this.id = id;
        this.flavor = flavor;
        this.group = group;
        this.exposedBytes = new AtomicLong(exposedBytes);
    }

    // Listeners call the following methods.

    /** Returns the window's id, which is the same on all its ranks and is never reused. */
    @Override
    public long id() {
        return id;
    }

    /** Returns the name that the application gave the window, or "". */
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

    public long operations(RmaOp kind, DataPath path) {
        return sum(cell(kind, path));
    }

    public long bytes(RmaOp kind, DataPath path) {
        return sum(cell(kind, path) + 1);
    }

    /** Returns the bytes of all operations that took a data path to a rank of the window. */
    public long bytesWith(int rank, DataPath path) {
        return sum(cell(rank, path));
    }

    /**
     * Returns the number of accumulates and compare-and-swaps that were atomics of the CPU or the network, with no
     * lock, message or loop.
     */
    public long nativeAtomics() {
        return sum(NATIVE);
    }

    /** Returns the number of the other accumulates and compare-and-swaps. */
    public long emulatedAtomics() {
        return sum(EMULATED);
    }

    @Override
    public String toString() {
        String known = name;
        return known.isEmpty() ? "window " + (id & 0xffffffffL) : "window \"" + known + '"';
    }

    // The window's own code calls the following methods.

    /** Returns the prefix of an error message, which names the rank, the window and the call. */
    public String errorContext(String call) {
        return "rank " + group.rank() + ", " + this + ", " + ErrorContext.calledMethod(call);
    }

    /** Tells whether anything is counted, so that a caller can skip working out what to count. */
    public boolean isEnabled() {
        return counters != null;
    }

    public void count(RmaOp kind, DataPath path, int rank, long bytes) {
        StripedCounters on = counters;
        if (on != null && on.add(cell(kind, path), 1, cell(rank, path), bytes)) {
            engineStats.used(this);
        }
    }

    /** Counts an accumulate or a compare-and-swap. */
    public void countAtomic(RmaOp kind, DataPath path, int rank, long bytes, boolean isNative) {
        StripedCounters on = counters;
        if (on != null) {
            boolean first = on.add(cell(kind, path), 1, cell(rank, path), bytes);
            if (on.add(isNative ? NATIVE : EMULATED, 1) || first) {
                engineStats.used(this);
            }
        }
    }

    /** Counts each of some blocks of an indexed call as an operation. */
    public void countBlocks(RmaOp kind, DataPath path, int rank, int blocks, long blockBytes, boolean isNative) {
        StripedCounters on = counters;
        if (on != null) {
            boolean first = on.add(cell(kind, path), blocks, cell(rank, path), blocks * blockBytes);
            boolean isAtomic = kind != RmaOp.PUT && kind != RmaOp.GET;
            if ((isAtomic && on.add(isNative ? NATIVE : EMULATED, blocks)) || first) {
                engineStats.used(this);
            }
        }
    }

    /** Returns the start time of a wait for {@link #recordWaitSince}, or 0 if nothing is counted. */
    public long waitStart() {
        return counters == null ? 0 : System.nanoTime() | 1;
    }

    /**
     * Reports the whole time since {@link #waitStart} as one wait. With a start of 0, it does the same as
     * {@link #recordWait}.
     */
    public void recordWaitSince(WaitKind waitKind, long start) {
        if (counters != null) {
            long measured = engineStats.waitClock().take();
            engineStats.waited(this, waitKind, start == 0 ? measured : Math.max(1, System.nanoTime() - start));
        }
    }

    /** Reports how long this thread has waited since its last report, if it has waited at all. */
    public void recordWait(WaitKind waitKind) {
        recordWaitSince(waitKind, 0);
    }

    public void addWait(WaitKind waitKind, long nanos) {
        engineStats.waited(this, waitKind, nanos);
    }

    public void contended() {
        for (StatsListener listener : engineStats.listeners()) {
            listener.contended(this);
        }
    }

    public void failed(ErrorClass errorClass) {
        engineStats.failed(this, errorClass);
    }

    public void addExposedBytes(long change) {
        exposedBytes.addAndGet(change);
    }

    /** Announces the window to the listeners, once all its ranks have created it. */
    public void open() {
        engineStats.open(this);
    }

    public void rename(String name) {
        this.name = name;
        engineStats.renamed(this);
    }

    public void close() {
        engineStats.close(this);
    }

    /** Starts counting. The caller holds the monitor of the {@link EngineStats}. */
    void start() {
        if (counters == null) {
            counters = new StripedCounters(BY_RANK + DATA_PATHS * group.size(), creator);
        }
    }

    private long sum(int cell) {
        StripedCounters on = counters;
        return on == null ? 0 : on.sum(cell);
    }

    private static int cell(int rank, DataPath path) {
        return BY_RANK + rank * DATA_PATHS + path.ordinal();
    }

    private static int cell(RmaOp kind, DataPath path) {
        return 2 * (kind.ordinal() * DATA_PATHS + path.ordinal());
    }
}
