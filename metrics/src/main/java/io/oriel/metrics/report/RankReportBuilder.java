package io.oriel.metrics.report;

import io.oriel.error.ErrorClass;
import io.oriel.metrics.label.Labels;
import io.oriel.metrics.report.WindowTotals.Figure;
import io.oriel.stats.DataPath;
import io.oriel.stats.StatsListener;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Adds up one rank's windows for the report. Each window counts under the name that it has when it ends. */
final class RankReportBuilder implements StatsListener {
    private final EndpointTable endpoints;
    private final long start = System.nanoTime();
    private final WindowTotals outsideWindows = new WindowTotals();
    private final Map<WindowStats, WindowTotals> live = new ConcurrentHashMap<>();

    // This object's lock protects these fields.
    private final Map<String, WindowTotals> ended = new LinkedHashMap<>();
    private final long[] byTarget;
    private int names;

    RankReportBuilder(EndpointTable endpoints) {
        this.endpoints = endpoints;
        byTarget = new long[endpoints.size()];
    }

    /** Finishes the rank's report, including any window that could not be closed. */
    synchronized RankReport close() {
        List.copyOf(live.keySet()).forEach(this::closed);
        Transport network = endpoints.networkTransport();
        return RankReport.of(
                endpoints.selfRank(),
                System.nanoTime() - start,
                outsideWindows,
                new LinkedHashMap<>(ended),
                byTarget,
                network == null ? "" : network.capabilities().toString());
    }

    @Override
    public void opened(WindowStats window) {
        live.put(window, new WindowTotals());
    }

    @Override
    public void renamed(WindowStats window) {}

    @Override
    public void used(WindowStats window) {}

    @Override
    public synchronized void closed(WindowStats window) {
        WindowTotals totals = live.remove(window);
        if (totals == null) {
            return;
        }
        totals.add(window, endpoints);
        row(label(window)).add(totals);
        for (DataPath path : DataPath.values()) {
            for (int rank = 0; rank < window.group().size(); rank++) {
                byTarget[window.group().worldRank(rank)] += window.bytesWith(rank, path);
            }
        }
    }

    @Override
    public void waited(@Nullable WindowStats window, WaitKind waitKind, long nanos) {
        WindowTotals totals = window == null ? outsideWindows : live.get(window);
        if (totals != null) {
            totals.add(waitKind, nanos);
        }
    }

    @Override
    public void contended(WindowStats window) {
        WindowTotals totals = live.get(window);
        if (totals != null) {
            totals.add(Figure.CONTENTIONS, 1);
        }
    }

    @Override
    public synchronized void failed(@Nullable WindowStats window, ErrorClass errorClass) {
        WindowTotals totals = window == null ? null : live.get(window);
        (totals != null ? totals : row(window == null ? Labels.OTHER : label(window))).add(Figure.ERRORS, 1);
    }

    private WindowTotals row(String label) {
        return ended.computeIfAbsent(label, _ -> new WindowTotals());
    }

    /**
     * Returns a window's label. Windows without a name are labelled with the call that created them, so that a hint can
     * point the reader there.
     */
    private String label(WindowStats window) {
        String label = Labels.ofName(window.name());
        if (label.equals(Labels.UNNAMED)) {
            return switch (window.flavor()) {
                case ALLOCATE -> "(unnamed, allocated)";
                case SHARED -> "(unnamed, shared)";
                case CREATE -> "(unnamed, created)";
                case DYNAMIC -> "(unnamed, dynamic)";
            };
        }
        if (ended.containsKey(label)) {
            return label;
        }
        if (names == Labels.MAX_NAMES) {
            return Labels.OTHER;
        }
        names++;
        return label;
    }
}
