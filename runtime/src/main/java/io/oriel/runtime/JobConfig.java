package io.oriel.runtime;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.bootstrap.AllGatherBootstrap;
import io.oriel.runtime.bootstrap.Bootstrap;
import io.oriel.runtime.bootstrap.RendezvousAddress;
import io.oriel.runtime.bootstrap.TcpBootstrap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Says which job a process joins from code, and with which settings. Instances are immutable.
 *
 * {@snippet :
 * JobConfig config = JobConfig.overTcp(rank, size, "trainer-0", 29500, token).with("ORIEL_TRANSPORT", "ofi");
 * try (Job job = Job.join(config)) {
 *     job.world().barrier();
 * }
 * }
 */
public final class JobConfig {
    /** A way for a job's ranks to exchange bytes, such as Spark's {@code BarrierTaskContext.allGather}. */
    @FunctionalInterface
    public interface AllGather {
        /**
         * Returns the bytes that every rank has passed, indexed by rank. Oriel calls it a few times in {@link Job#join(JobConfig)}, and once in
         * {@link Job#close} if a report is wanted, each time in the calling thread. The bytes include the job's secret. The method should throw
         * if a rank does not come, because Oriel cannot end its wait.
         */
        byte[][] allGather(byte[] mine) throws Exception;
    }

    private final int rank;
    private final int size;
    private final Function<Config, Bootstrap> connector;
    private final Map<String, String> settings;

    private JobConfig(int rank, int size, Function<Config, Bootstrap> connector, Map<String, String> settings) {
        if (size < 1 || rank < 0 || rank >= size) {
            throw new OrielException(ErrorClass.ARG, "a job of " + size + " ranks has no rank " + rank);
        }
        this.rank = rank;
        this.size = size;
        this.connector = connector;
        this.settings = settings;
    }

    /**
     * Describes a rank of a job whose ranks meet at a TCP port, on which rank 0 listens. They may come in any order, within the time that the
     * setting {@code ORIEL_JOIN_TIMEOUT} gives, which is 5 minutes by default.
     *
     * @param host the name or address of rank 0's host
     * @param token a long random text that only the job's ranks know. It is never sent
     * @throws OrielException ARG if the rank or the port is out of range, or the host or the token is blank
     */
    public static JobConfig overTcp(int rank, int size, String host, int port, String token) {
        var address = RendezvousAddress.of(host, port, token);
        return new JobConfig(rank, size, config -> TcpBootstrap.join(rank, size, address, config), Map.of());
    }

    /**
     * Describes a rank of a job whose ranks find each other through an all-gather of the application.
     *
     * @throws OrielException ARG if the rank is out of range, or the all-gather is null
     */
    public static JobConfig overAllGather(int rank, int size, AllGather allGather) {
        AllGather checked = required(allGather, "the all-gather");
        return new JobConfig(rank, size, _ -> new AllGatherBootstrap(rank, size, checked::allGather), Map.of());
    }

    /**
     * Returns a copy with one more setting, which takes the place of the environment variable with that name.
     *
     * @param name a name that begins with {@code ORIEL_}, {@code FI_} or {@code UCX_}
     * @throws OrielException ARG for any other name, or for null. A bad value makes the join fail
     */
    public JobConfig with(String name, String value) {
        String variable = required(name, "the name of a setting").strip().toUpperCase(Locale.ROOT);
        if (!variable.matches("(ORIEL|FI|UCX)_\\w+")) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "'" + name + "' is no setting: their names are those of the variables, such as ORIEL_TRANSPORT");
        }
        var more = new TreeMap<>(settings);
        more.put(variable, required(value, "the value of " + variable).strip());
        return new JobConfig(rank, size, connector, more);
    }

    /** Returns the rank, the size and the names of the settings. It never shows the token. */
    @Override
    public String toString() {
        return "JobConfig[rank " + rank + " of " + size + ", settings " + settings.keySet() + "]";
    }

    Config config() {
        return Config.embedded(settings);
    }

    Bootstrap connect(Config config) {
        return connector.apply(config);
    }

    static <T> T required(@Nullable T argument, String what) {
        if (argument == null) {
            throw new OrielException(ErrorClass.ARG, what + " is null");
        }
        return argument;
    }
}
