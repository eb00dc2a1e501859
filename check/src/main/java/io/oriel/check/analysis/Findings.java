package io.oriel.check.analysis;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Prints the reports, once for each pair of source lines, and keeps the first ones for the ranks that ask. */
final class Findings {
    private static final int REPORTS_KEPT = 20;
    private static final String DROPPED =
            "oriel: the checker has dropped some history to bound its memory, so it may have missed races";

    private final Set<Set<String>> lines = new HashSet<>();

    /** The pairs of sites that have been seen, so that a race that recurs does not call {@link #lineOf} again. */
    private final Set<List<String>> sites = new HashSet<>();

    private final List<String> reports = new ArrayList<>();
    private final Consumer<String> printer;
    private int count;
    private boolean hasDroppedHistory;

    Findings(Consumer<String> printer) {
        this.printer = printer;
    }

    /** Tells whether a pair of sites has yet to be reported, and notes that it will be. */
    boolean isNew(String site, String otherSite) {
        return sites.add(List.of(site, otherSite)) && lines.add(Set.copyOf(List.of(lineOf(site), lineOf(otherSite))));
    }

    void add(String report) {
        print(report);
        if (count++ < REPORTS_KEPT) {
            reports.add(report);
        }
    }

    void print(String text) {
        printer.accept(text);
    }

    boolean hasDroppedHistory() {
        return hasDroppedHistory;
    }

    void noteDroppedHistory() {
        if (!hasDroppedHistory) {
            hasDroppedHistory = true;
            print(DROPPED);
        }
    }

    String text() {
        return String.join("\n", reports);
    }

    void forget() {
        lines.clear();
        sites.clear();
        reports.clear();
        count = 0;
    }

    void printSummary() {
        if (count > 0) {
            print("oriel: the checker has " + count + (count == 1 ? " finding" : " findings"));
        }
    }

    /** Returns the class, the file and the line. The method is left out, because a lambda has its own. */
    private static String lineOf(String site) {
        int file = site.lastIndexOf('(');
        return file < 0 || site.indexOf(':', file) < 0
                ? site
                : site.substring(site.indexOf(" at "), site.lastIndexOf('.', file)) + site.substring(file);
    }
}
