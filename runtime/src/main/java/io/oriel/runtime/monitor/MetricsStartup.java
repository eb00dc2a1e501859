package io.oriel.runtime.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.oriel.config.Config;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.spi.Host;
import io.oriel.stats.EngineStats;
import io.oriel.transport.KernelIdentity;
import io.oriel.wireup.CollectiveCheck;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Starts a job's {@link MetricsPlugin} if the settings ask for it, on all ranks or on none. */
public final class MetricsStartup {
    private static volatile @Nullable EngineStats stats;

    private MetricsStartup() {}

    public static void setStats(EngineStats ofProcess) {
        stats = ofProcess;
    }

    /** Returns the statistics of the job that {@code Job.join()} has joined, or null if there is none. */
    public static @Nullable EngineStats stats() {
        return stats;
    }

    /**
     * Returns the running plug-in, or null if none is wanted. This is collective, and the wire-up has checked that all
     * ranks want the same.
     *
     * @throws OrielException on all ranks, after closing the engine
     */
    public static @Nullable MetricsPlugin start(DefaultEngine engine, Host host) {
        try {
            Config config = engine.core().config();
            return MetricsConfig.enabledSettings(config).isEmpty() ? null : load(config, engine, host);
        } catch (OrielException e) {
            engine.close();
            throw ErrorContext.prefix("rank " + host.rank() + ", joining the job", e);
        }
    }

    private static MetricsPlugin load(Config config, DefaultEngine engine, Host host) {
        ByteBuffer[] names = CollectiveCheck.allGather(host, () -> {
            MetricsConfig _ = MetricsConfig.of(config);
            MetricsPlugin _ = find();
            return KernelIdentity.hostName().getBytes(UTF_8);
        });
        List<String> nodes =
                Arrays.stream(names).map(name -> UTF_8.decode(name).toString()).toList();
        MetricsPlugin plugin = find();
        plugin.start(MetricsConfig.of(config), engine, host, nodes);
        return plugin;
    }

    private static MetricsPlugin find() {
        return ServiceLoader.load(MetricsPlugin.class, MetricsPlugin.class.getClassLoader())
                .findFirst()
                .orElseThrow(
                        () -> new OrielException(
                                ErrorClass.OTHER,
                                MetricsConfig.PORT + " and " + MetricsConfig.REPORT
                                        + " need io.oriel:oriel-metrics, which is on neither the class path nor the module path"));
    }
}
