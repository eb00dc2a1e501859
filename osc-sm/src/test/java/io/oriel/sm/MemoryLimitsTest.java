package io.oriel.sm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryLimitsTest {
    @TempDir
    Path root;

    @Test
    void theTightestGroupCountsAndItsFileCacheIsFree() throws IOException {
        group("slurm", "1000", "900", "anon 600\ninactive_file 200\nactive_file 100\n");
        group("slurm/job", "max", "100", "");
        group("slurm/job/step", "800", "100", "inactive_file 0\n");
        assertEquals(400, within("/slurm/job/step"));
    }

    @Test
    void aGroupWithoutFilesSetsNoLimit() {
        assertEquals(Long.MAX_VALUE, within("/elsewhere"));
    }

    private long within(String group) {
        return MemoryLimits.within(root, group, "memory.max", "memory.current", "");
    }

    private void group(String name, String limit, String usage, String stat) throws IOException {
        Path folder = Files.createDirectories(root.resolve(name));
        Files.writeString(folder.resolve("memory.max"), limit + "\n");
        Files.writeString(folder.resolve("memory.current"), usage + "\n");
        Files.writeString(folder.resolve("memory.stat"), stat);
    }
}
