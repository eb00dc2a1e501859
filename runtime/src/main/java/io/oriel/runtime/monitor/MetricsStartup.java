package io.oriel.runtime.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.runtime.communicator.NodeName;
import io.oriel.spi.Host;
import io.oriel.stats.EngineStats;
import io.oriel.wireup.CollectiveCheck;
import java.util.Arrays;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Starts a job's {@link MetricsPlugin}, on all ranks or on none. Some launchers give a variable to the ranks of one node only,
 * so the ranks must compare what they want. To spare every job a round for that, this stands in for the engine's host,
 * and adds a byte to its first all-gather.
 */
public final class MetricsStartup implements Host {
    private static final int ENDPOINT = 1;
    private static final int REPORT = 2;

    private static volatile @Nullable EngineStats stats;

    private final Host launcher;

    /** What each rank wants; empty before the first all-gather. */
    private byte[] wishes = {};

    public MetricsStartup(Host launcher) {
        this.launcher = launcher;
    }

    /** Returns the counters of the job that this process has joined, if it has. */
    public static @Nullable EngineStats counters() {
        return stats;
    }

    /**
     * Collective: returns the running monitor, or null if none is wanted.
     *
     * @throws OrielException on all ranks, after closing the engine
     */
    public @Nullable MetricsPlugin start(DefaultEngine engine) {
        try {
            checkSame(ENDPOINT, MetricsConfig.PORT);
            checkSame(REPORT, MetricsConfig.REPORT);
            MetricsPlugin metrics = wishes[0] == 0 ? null : load(engine);
            stats = engine.stats();
            return metrics;
        } catch (OrielException e) {
            engine.close();
            throw ErrorContext.prefix("rank " + rank() + ", joining the job", e);
        }
    }

    private MetricsPlugin load(DefaultEngine engine) {
        List<String> nodes = Arrays.stream(CollectiveCheck.allGather(launcher, () -> {
                    MetricsConfig _ = MetricsConfig.of(System.getenv());
                    MetricsPlugin _ = find();
                    return NodeName.read().getBytes(UTF_8);
                }))
                .map(name -> UTF_8.decode(name).toString())
                .toList();
        MetricsPlugin metrics = find();
        metrics.start(MetricsConfig.of(System.getenv()), engine, launcher, nodes);
        return metrics;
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

    private void checkSame(int wish, String variable) {
        for (int rank = 1; rank < wishes.length; rank++) {
            if ((wishes[rank] & wish) != (wishes[0] & wish)) {
                int with = (wishes[0] & wish) != 0 ? 0 : rank;
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "rank " + with + " has " + variable + ", but rank " + (rank - with)
                                + " has not; give it to all ranks, as mpirun does with -x " + variable);
            }
        }
    }

    @Override
    public byte[][] allGather(byte[] mine) {
        if (wishes.length > 0) {
            return launcher.allGather(mine);
        }
        byte[] longer = Arrays.copyOf(mine, mine.length + 1);
        longer[mine.length] = (byte) ((MetricsConfig.wantsEndpoint(System.getenv()) ? ENDPOINT : 0)
                | (MetricsConfig.wantsReport(System.getenv()) ? REPORT : 0));
        byte[][] all = launcher.allGather(longer);
        wishes = new byte[all.length];
        for (int rank = 0; rank < all.length; rank++) {
            int last = all[rank].length - 1;
            wishes[rank] = all[rank][last];
            all[rank] = Arrays.copyOf(all[rank], last);
        }
        return all;
    }

    @Override
    public int rank() {
        return launcher.rank();
    }

    @Override
    public int size() {
        return launcher.size();
    }

    @Override
    public void abort(int status) {
        launcher.abort(status);
    }
}
