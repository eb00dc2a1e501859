package io.oriel.metrics.report;

import io.oriel.Flavor;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import io.oriel.transport.EndpointTable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;

/** The totals of what some ranks did with some windows. Totals can be added to each other. The class is thread-safe. */
final class WindowTotals {
    /** The counts that belong neither to a data path nor to a kind of wait. */
    enum Figure {
        OPERATIONS,
        NATIVE_ATOMICS,
        EMULATED_ATOMICS,
        CONTENTIONS,
        ERRORS,
        /**
         * The bytes that stayed on their node, but could not be copied through a mapping because the application
         * allocated the memory itself.
         */
        UNMAPPED_BYTES,
        /** The bytes that stayed on their node, but went through a fabric because the transport was forced. */
        FORCED_BYTES
    }

    private static final int BY_PATH = Figure.values().length;
    private static final int BY_WAIT = BY_PATH + DataPath.values().length;

    private final AtomicLongArray cells = new AtomicLongArray(BY_WAIT + WaitKind.values().length);

    static WindowTotals sum(Iterable<WindowTotals> parts) {
        var sum = new WindowTotals();
        parts.forEach(sum::add);
        return sum;
    }

    long get(Figure figure) {
        return cells.get(figure.ordinal());
    }

    long bytes(DataPath path) {
        return cells.get(BY_PATH + path.ordinal());
    }

    long bytes() {
        return Arrays.stream(DataPath.values()).mapToLong(this::bytes).sum();
    }

    long nanos(WaitKind waitKind) {
        return cells.get(BY_WAIT + waitKind.ordinal());
    }

    long nanos() {
        return Arrays.stream(WaitKind.values()).mapToLong(this::nanos).sum();
    }

    void add(Figure figure, long amount) {
        cells.addAndGet(figure.ordinal(), amount);
    }

    void add(WaitKind waitKind, long nanos) {
        cells.addAndGet(BY_WAIT + waitKind.ordinal(), nanos);
    }

    void add(WindowTotals other) {
        for (int i = 0; i < cells.length(); i++) {
            cells.addAndGet(i, other.cells.get(i));
        }
    }

    /** Adds what the engine has counted for a window that has ended. */
    void add(WindowStats window, EndpointTable endpoints) {
        add(Figure.NATIVE_ATOMICS, window.nativeAtomics());
        add(Figure.EMULATED_ATOMICS, window.emulatedAtomics());
        boolean isUserMemory = window.flavor() == Flavor.CREATE || window.flavor() == Flavor.DYNAMIC;
        for (DataPath path : DataPath.values()) {
            for (RmaOp kind : RmaOp.values()) {
                add(Figure.OPERATIONS, window.operations(kind, path));
                cells.addAndGet(BY_PATH + path.ordinal(), window.bytes(kind, path));
            }
            for (int rank = 0; path != DataPath.MAPPED && rank < window.group().size(); rank++) {
                int worldRank = window.group().worldRank(rank);
                if (endpoints.isLocal(worldRank) && endpoints.usesNetwork(worldRank)) {
                    add(Figure.FORCED_BYTES, window.bytesWith(rank, path));
                } else if (endpoints.isLocal(worldRank) && isUserMemory && path != DataPath.FABRIC) {
                    add(Figure.UNMAPPED_BYTES, window.bytesWith(rank, path));
                }
            }
        }
    }

    void write(DataOutput out) throws IOException {
        for (int i = 0; i < cells.length(); i++) {
            out.writeLong(cells.get(i));
        }
    }

    static WindowTotals read(DataInput in) throws IOException {
        var totals = new WindowTotals();
        for (int i = 0; i < totals.cells.length(); i++) {
            totals.cells.set(i, in.readLong());
        }
        return totals;
    }
}
