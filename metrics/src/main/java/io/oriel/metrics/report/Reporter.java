package io.oriel.metrics.report;

import io.oriel.engine.DefaultEngine;
import io.oriel.runtime.monitor.MetricsConfig;
import io.oriel.spi.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Collects a rank's totals while its job runs. When the job exits, rank 0 makes the report from the totals of all
 * ranks.
 */
public final class Reporter {
    private final MetricsConfig settings;
    private final Host host;
    private final List<String> nodes;
    private final RankReportBuilder builder;
    private volatile @Nullable RankReport rankReport;

    /** Starts counting. */
    public Reporter(MetricsConfig settings, DefaultEngine engine, Host host, List<String> nodes) {
        this.settings = settings;
        this.host = host;
        this.nodes = nodes;
        builder = new RankReportBuilder(engine.core().endpoints());
        engine.stats().addListener(builder);
    }

    /** Stops counting on this rank. This call is local. */
    public void stop() {
        rankReport = builder.close();
    }

    /**
     * Gathers the totals and writes the report. This call is collective, and follows {@link #stop}. If the HTML file
     * cannot be written after all, the text report is printed instead.
     */
    public void publish() {
        byte[][] all = host.allGather(Objects.requireNonNull(rankReport).encode());
        if (host.rank() != 0) {
            return;
        }
        var report = new JobReport(
                IntStream.range(0, all.length)
                        .mapToObj(rank -> RankReport.decode(rank, all[rank]))
                        .toList(),
                nodes);
        Path page = settings.htmlFile();
        try {
            if (page == null) {
                System.err.print(TextReport.of(report));
            } else {
                Files.writeString(page, HtmlReport.of(report));
                System.err.println("oriel: wrote the report to " + page);
            }
        } catch (IOException e) {
            System.err.print("oriel: " + settings.cannotWrite(e) + "\n" + TextReport.of(report));
        }
    }
}
