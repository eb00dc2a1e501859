package io.oriel.metrics.report;

import io.oriel.count.Observer;
import io.oriel.count.Route;
import io.oriel.count.Wait;
import io.oriel.count.WindowCounters;
import io.oriel.error.ErrorClass;
import io.oriel.metrics.label.Labels;
import io.oriel.metrics.report.Usage.Figure;
import io.oriel.progress.Links;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Adds up one rank's windows for the report, each under the name that it has when it ends. */
final class Ledger implements Observer {
    private final Links links;
    private final long start = System.nanoTime();
    private final Usage outsideWindows = new Usage();
    private final Map<WindowCounters, Usage> live = new ConcurrentHashMap<>();

    // Under this object's lock.
    private final Map<String, Usage> ended = new LinkedHashMap<>();
    private final long[] byTarget;
    private int names;

    Ledger(Links links) {
        this.links = links;
        byTarget = new long[links.size()];
    }

    /** Ends the account, with any window that could not be closed. */
    synchronized Account close() {
        List.copyOf(live.keySet()).forEach(this::closed);
        return Account.of(
                links.self(), System.nanoTime() - start, outsideWindows, new LinkedHashMap<>(ended), byTarget);
    }

    @Override
    public void opened(WindowCounters window) {
        live.put(window, new Usage());
    }

    @Override
    public void renamed(WindowCounters window) {}

    @Override
    public void used(WindowCounters window) {}

    @Override
    public synchronized void closed(WindowCounters window) {
        Usage usage = live.remove(window);
        if (usage == null) {
            return;
        }
        usage.add(window, links);
        row(label(window)).add(usage);
        for (Route route : Route.values()) {
            for (int rank = 0; rank < window.group().size(); rank++) {
                byTarget[window.group().process(rank)] += window.bytesWith(rank, route);
            }
        }
    }

    @Override
    public void waited(@Nullable WindowCounters window, Wait wait, long nanos) {
        Usage usage = window == null ? outsideWindows : live.get(window);
        if (usage != null) {
            usage.add(wait, nanos);
        }
    }

    @Override
    public void contended(WindowCounters window) {
        Usage usage = live.get(window);
        if (usage != null) {
            usage.add(Figure.CONTENTIONS, 1);
        }
    }

    @Override
    public synchronized void failed(@Nullable WindowCounters window, ErrorClass errorClass) {
        Usage usage = window == null ? null : live.get(window);
        (usage != null ? usage : row(window == null ? Labels.OTHER : label(window))).add(Figure.ERRORS, 1);
    }

    private Usage row(String label) {
        return ended.computeIfAbsent(label, _ -> new Usage());
    }

    /** Windows without a name are told apart by the call that made them, which is where a hint sends the reader. */
    private String label(WindowCounters window) {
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
