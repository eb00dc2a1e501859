package io.oriel.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A private network that is made of Linux namespaces. It has a machine called {@code head}, and hosts called
 * {@code host0}, {@code host1} and so on. Each has an {@code eth0} on one bridge, and no route beyond it. They share
 * this machine's files, except for {@code /var/spool} and {@code /dev/shm}.
 *
 * <p>No part of a cluster has a name outside it, so any number of clusters can exist at once. A cluster's processes,
 * interfaces and private files are removed when it closes, or when this JVM dies.
 */
public final class Cluster implements Closeable {
    public static final int MAX_HOSTS = 250;

    /** The program that takes the place of {@code ssh} within the cluster. */
    public static final String SSH = "/var/spool/ssh";

    private static final int SECONDS_TO_END = 10;

    private final int hosts;
    private final Process keeper;
    private final long first;

    /** Whether the cluster has a user namespace, which lets a user other than root create the other namespaces. */
    private final boolean userNamespace =
            !Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0);

    /** Creates a cluster. */
    public Cluster(int hosts) throws IOException {
        this.hosts = hosts;
        var command = new ArrayList<>(List.of("unshare", "--net", "--uts", "--ipc", "--pid", "--mount-proc"));
        if (userNamespace) {
            command.add("--map-root-user");
        }
        command.addAll(List.of("--kill-child", "bash", "-c", script(), "cluster", Integer.toString(hosts)));
        keeper = new ProcessBuilder(command).redirectErrorStream(true).start();
        var output = new StringBuilder();
        BufferedReader lines = keeper.inputReader();
        for (String line = lines.readLine(); !"ready".equals(line); line = lines.readLine()) {
            if (line == null) {
                throw new IOException(
                        "cannot make hosts from namespaces, which takes iproute2, and either root or unprivileged user namespaces:\n"
                                + output);
            }
            output.append(line).append('\n');
        }
        first = keeper.children().findFirst().orElseThrow().pid();
    }

    private static String script() throws IOException {
        try (InputStream script = Objects.requireNonNull(Cluster.class.getResourceAsStream("cluster.sh"))) {
            return new String(script.readAllBytes(), UTF_8);
        }
    }

    /** Returns a command that runs the given one on the head, in this JVM's folder. */
    public List<String> onHead(List<String> command) {
        var words = new ArrayList<>(List.of("nsenter", "--target", Long.toString(first)));
        words.addAll(List.of("--net", "--uts", "--ipc", "--pid", "--mount"));
        if (userNamespace) {
            words.addAll(List.of("--user", "--preserve-credentials"));
        }
        words.addAll(List.of("env", "--chdir=" + Path.of("").toAbsolutePath(), "TMPDIR=/var/spool/tmp"));
        words.addAll(command);
        return words;
    }

    /**
     * Returns a command that runs the given one on a host. The value of {@code ORIEL_RANK} chooses the host, round
     * robin.
     */
    public List<String> onHostOfRank(List<String> command) {
        String choose = "exec /var/spool/on host$((ORIEL_RANK % " + hosts + ")) \"$@\"";
        var words = new ArrayList<>(List.of("sh", "-c", choose, "rank"));
        words.addAll(command);
        return onHead(words);
    }

    /** Returns the path by which this JVM reaches a file of the head, such as one in its {@code /proc}. */
    public Path file(String absolutePath) {
        return Path.of("/proc/" + first + "/root" + absolutePath);
    }

    @Override
    public void close() throws IOException {
        keeper.getOutputStream().close();
        try {
            if (!keeper.waitFor(SECONDS_TO_END, SECONDS)) {
                keeper.destroyForcibly();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
