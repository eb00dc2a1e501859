package io.oriel.faults;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.cluster.Cluster;
import io.oriel.cluster.ClusterLauncher;
import io.oriel.command.RunningCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A cluster of two hosts for a single job, so every process and file in it belongs to that job. Process ids are those
 * inside the cluster.
 */
final class ClusterFixture implements AutoCloseable {
    /** The promised time from a fault to the end of every rank. */
    static final Duration PROMISE = Duration.ofSeconds(5);

    static final Duration LINK_TIMEOUT = Duration.ofSeconds(4);
    static final Duration DEADLINE = Duration.ofMinutes(3);

    private static final Pattern READY = Pattern.compile("ready (\\d+) (\\d+)\\.");
    private static final String TEMPORARY = "/var/spool/tmp";

    private final Cluster cluster;
    private Set<String> before = Set.of();

    ClusterFixture(NetworkSetup transport) throws IOException {
        cluster = new Cluster(transport.spansHosts() ? 2 : 0);
    }

    static List<String> javaArguments(Class<?> program, String... arguments) {
        var words = new ArrayList<>(List.of("-Djava.io.tmpdir=" + TEMPORARY, program.getName()));
        words.addAll(List.of(arguments));
        return words;
    }

    Cluster cluster() {
        return cluster;
    }

    RunningCommand start(LauncherKind launcher, NetworkSetup transport, Class<?> program, String... arguments)
            throws IOException {
        if (launcher.isSlurm()) {
            ClusterLauncher.startSlurm(cluster);
        }
        before = contents();
        return launcher.command(cluster, transport, javaArguments(program, arguments))
                .deadline(DEADLINE)
                .start();
    }

    /** Waits until a number of ranks have called {@link TestHandshake#ready}, and returns their process ids by rank. */
    static Map<Integer, Long> awaitReady(RunningCommand job, int ranks) {
        String out = job.awaitOutput(text -> READY.matcher(text).results().count() == ranks);
        Map<Integer, Long> processes = new TreeMap<>();
        READY.matcher(out)
                .results()
                .forEach(line -> processes.put(Integer.valueOf(line.group(1)), Long.valueOf(line.group(2))));
        return processes;
    }

    void cue() throws IOException {
        Files.createFile(cluster.file(TestHandshake.CUE));
    }

    void signal(String name, long process) {
        ClusterLauncher.onHead(cluster, "sh", "-c", "kill -s " + name + " " + process)
                .run()
                .assertClean();
    }

    /** Stops a process, and returns once all its threads have stopped. */
    void stop(RunningCommand job, long process) {
        signal("STOP", process);
        String threads = "/proc/" + process + "/task";
        job.awaitThat("the stop", () -> list(threads).allMatch(id -> "TX".contains(state(threads + "/" + id))));
    }

    /** Disconnects the second host from the bridge in the cluster's own network. The host's interface stays up. */
    void cutOffSecondHost() {
        ClusterLauncher.onHead(cluster, "sh", "-c", "PATH=$PATH:/usr/sbin:/sbin; ip link set port1 nomaster")
                .run()
                .assertClean();
    }

    /** Asserts that the processes all end within a time from now. */
    void assertEnd(RunningCommand job, Collection<Long> processes, Duration limit) {
        long start = System.nanoTime();
        job.awaitThat("the ranks' end", () -> processes.stream().noneMatch(id -> isRunning(id.toString())));
        Duration taken = Duration.ofNanos(System.nanoTime() - start);
        assertTrue(taken.compareTo(limit) <= 0, () -> "the ranks took " + taken + " to end: " + job.await());
    }

    /** Waits until the cluster has no new processes or files, apart from those that match a pattern. */
    void awaitNothingLeft(RunningCommand job, String excused) {
        Set<String> left = new TreeSet<>();
        try {
            job.awaitThat("the clearing", () -> {
                left.clear();
                left.addAll(contents());
                left.removeIf(thing -> before.contains(thing) || thing.matches(excused));
                return left.isEmpty();
            });
        } catch (AssertionError e) {
            throw new AssertionError("left behind: " + left, e);
        }
    }

    /** Returns the processes, and each machine's temporary files and both kinds of shared memory. */
    private Set<String> contents() {
        Set<String> things = new TreeSet<>();
        list("/proc").filter(id -> id.matches("\\d+") && isRunning(id)).forEach(id -> things.add("process " + id));
        String script = """
                look='find /dev/shm -mindepth 1; tail -n +2 /proc/sysvipc/shm'
                find "$TMPDIR" -mindepth 1 -maxdepth 1; sh -c "$look"
                for host in host0 host1; do [ ! -e /var/spool/$host.pid ] || /var/spool/on $host sh -c "$look"; done
                """;
        things.addAll(ClusterLauncher.onHead(cluster, "sh", "-c", script).run().sortedLines());
        return things;
    }

    private boolean isRunning(String process) {
        return !"ZX".contains(state("/proc/" + process));
    }

    /** Returns the kernel's state letter of a process or thread, or X if it no longer exists. */
    private String state(String folder) {
        try {
            String line = Files.readString(cluster.file(folder + "/stat"));
            int at = line.lastIndexOf(") ") + 2;
            return line.isEmpty() ? "X" : line.substring(at, at + 1);
        } catch (IOException e) {
            return "X";
        }
    }

    private Stream<String> list(String folder) {
        return Arrays.stream(
                Objects.requireNonNull(cluster.file(folder).toFile().list(), folder));
    }

    @Override
    public void close() throws IOException {
        cluster.close();
    }
}
