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

/** Keeps a rank's account while its job runs. At the exit, rank 0 makes the report from all of them. */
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

    /** Ends this rank's account. Local. */
    public void stop() {
        rankReport = builder.close();
    }

    /** Collective, after {@link #stop}. If the page cannot be written after all, the summary takes its place. */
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
