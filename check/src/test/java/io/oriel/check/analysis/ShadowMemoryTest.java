package io.oriel.check.analysis;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class ShadowMemoryTest {
    private static final int BYTES = 3 * ShadowPage.BYTES;

    /** Rank 0 writes random ranges from two sites. Each byte that rank 1 then reads must race with the last of those writes to it, and with no other. */
    @Test
    void everyByteKeepsItsOwnHistory() {
        var random = new SplittableRandom(1);
        List<VectorClock> clocks = List.of(new VectorClock(0, 2), new VectorClock(1, 2));
        var findings = new Findings(_ -> {});
        var memory = new ShadowMemory(() -> "a window", 0, new ShadowBudget(clocks, findings), findings);
        String[] lastWriter = new String[BYTES];
        for (int step = 0; step < 400; step++) {
            int from = random.nextInt(BYTES);
            int to = Math.min(BYTES, from + 1 + random.nextInt(step < 4 ? 1200 : 9));
            String site = "writer" + random.nextInt(2);
            memory.access(
                    new MemoryAccess(new MemoryAccess.Kind(0, site, true, null, 0, null), clocks.get(0)),
                    clocks.get(0),
                    from,
                    to);
            Arrays.fill(lastWriter, from, to, site);
        }
        assertEquals("", findings.text());
        var read = new MemoryAccess(new MemoryAccess.Kind(1, "reader", false, null, 0, null), clocks.get(1));
        for (int at = 0; at < BYTES; at++) {
            memory.access(read, clocks.get(1), at, at + 1);
            assertEquals(
                    lastWriter[at] == null ? List.of() : List.of("  rank 0: " + lastWriter[at] + ", which writes"),
                    findings.text()
                            .lines()
                            .filter(line -> line.contains("writer"))
                            .toList(),
                    "byte " + at);
            findings.forget();
        }
    }
}
