package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Finds out how much more memory this process can take. Linux grants any request for shared memory and kills a process
 * later, so Oriel must look before it allocates in order to throw NO_MEM. It looks at the machine, and at the control
 * groups that containers and Slurm use.
 */
final class MemoryLimits {
    /** This much memory is left for the JVMs, which grow too. */
    private static final long RESERVE = 128L << 20;

    private static final Path CGROUPS = Path.of("/sys/fs/cgroup");

    private MemoryLimits() {}

    static void require(long bytes) {
        long available = Math.max(0, available() - RESERVE);
        if (bytes > available) {
            throw new OrielException(
                    ErrorClass.NO_MEM, "cannot allocate " + bytes + " bytes: only " + available + " are available");
        }
    }

    private static long available() {
        List<String> machine = lines(Path.of("/proc/meminfo"));
        long kibibytes = field(machine, "MemAvailable:") + field(machine, "SwapFree:");
        long available = machine.isEmpty() ? Long.MAX_VALUE : kibibytes << 10;
        for (String line : lines(Path.of("/proc/self/cgroup"))) {
            String[] fields = line.split(":", 3);
            if (fields[1].isEmpty()) {
                available = Math.min(available, within(CGROUPS, fields[2], "memory.max", "memory.current", ""));
            } else if (fields[1].equals("memory")) {
                Path root = CGROUPS.resolve("memory");
                available = Math.min(
                        available, within(root, fields[2], "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"));
            }
        }
        return available;
    }

    /**
     * Returns the least memory that a control group or any of its ancestors has left. A group's file cache counts as
     * free.
     */
    static long within(Path root, String group, String limitFile, String usageFile, String statPrefix) {
        long available = Long.MAX_VALUE;
        for (Path at = Path.of(root + group); at != null && at.startsWith(root); at = at.getParent()) {
            List<String> limit = lines(at.resolve(limitFile));
            if (!limit.isEmpty() && !limit.getFirst().equals("max")) {
                List<String> stat = lines(at.resolve("memory.stat"));
                long cache = field(stat, statPrefix + "inactive_file ") + field(stat, statPrefix + "active_file ");
                long used = Math.max(0, field(lines(at.resolve(usageFile)), "") - cache);
                available = Math.min(available, field(limit, "") - used);
            }
        }
        return available;
    }

    /** Returns the number that follows a label, or 0. */
    private static long field(List<String> lines, String label) {
        for (String line : lines) {
            if (line.startsWith(label)) {
                return Long.parseLong(
                        line.substring(label.length()).replace("kB", "").strip());
            }
        }
        return 0;
    }

    /** Returns a file's lines. A file that cannot be read has none, and so sets no limit. */
    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException e) {
            return List.of();
        }
    }
}
