package io.oriel.bench;

import java.util.Locale;

/**
 * The benchmarks of {@code oriel bench}. Each gives one table, with a row for each case and a column for each
 * operation.
 */
enum Benchmark {
    LATENCY("Latency of one operation and its flush", "Size (B)", "us"),
    BANDWIDTH("Bandwidth, with up to 64 operations a flush", "Size (B)", "MB/s"),
    RATE("Message rate, with 64 operations a flush", "Size (B)", "million/s"),
    ATOMICS("Latency of an atomic on one long, and its flush", "Origins", "us"),
    EPOCHS("Time of an epoch with one put of 8 B", "Epoch", "us"),
    STRIDED("Time for 1,024 doubles in blocks, with three times as much between, and a flush", "Block (B)", "us"),
    THREADS("Message rate of a rank's threads together, at 8 B and 64 operations a flush", "Threads", "million/s"),
    INDEXED("Time for blocks at random places of one rank, and a flush", "Blocks", "us"),
    NOTIFIED("Time for a put that its target waits for, there and back", "Size (B)", "us"),
    SWEEP("Time of one operation and its synchronisation, with one thing varied at a time", "Case", "us"),
    BUFFERS("Latency of one operation and its flush, for each way to pass the data", "Operation", "us"),
    CALLERS("Rate of scalar fetchAndOp calls, of all of a rank's threads together", "Threads", "million/s"),
    MUTEXES("Time for each of a rank's virtual threads to take one mutex 4 times", "Threads", "ms"),
    HASHTABLE("The hash table example", "Ranks", "million/s"),
    BFS("The breadth-first search example", "Ranks", "million/s"),
    STENCIL("The stencil example", "Ranks", "million/s"),
    MATRIX("The matrix example", "Ranks", "GFLOP/s");

    final String title;
    final String rowHeading;
    final String unit;

    Benchmark(String title, String rowHeading, String unit) {
        this.title = title;
        this.rowHeading = rowHeading;
        this.unit = unit;
    }

    boolean isExample() {
        return compareTo(HASHTABLE) >= 0;
    }

    /** Tells whether the benchmark measures something that only Java programs have. */
    boolean isJavaOnly() {
        return this == BUFFERS || this == CALLERS || this == MUTEXES;
    }

    boolean lessIsBetter() {
        return unit.equals("us") || unit.equals("ms");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
