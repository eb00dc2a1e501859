package io.oriel.tests.load;

import io.oriel.tests.window.Linux;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What this process holds of each resource. Sizes are in bytes. */
record Footprint(long resident, long liveHeap, long mappings, long descriptors, long threads) {
    static Footprint now() throws IOException {
        System.gc();
        return new Footprint(
                Linux.bytes("/proc/self/status", "VmRSS:"),
                ManagementFactory.getMemoryPoolMXBeans().stream()
                        .filter(pool -> pool.getType() == MemoryType.HEAP)
                        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                        .sum(),
                Files.readAllLines(Path.of("/proc/self/maps")).size(),
                entries("/proc/self/fd"),
                entries("/proc/self/task"));
    }

    private static long entries(String folder) throws IOException {
        try (Stream<Path> entries = Files.list(Path.of(folder))) {
            return entries.count();
        }
    }

    Footprint minus(Footprint earlier) {
        return new Footprint(
                resident - earlier.resident,
                liveHeap - earlier.liveHeap,
                mappings - earlier.mappings,
                descriptors - earlier.descriptors,
                threads - earlier.threads);
    }

    boolean isWithin(Footprint limit) {
        return resident <= limit.resident
                && liveHeap <= limit.liveHeap
                && mappings <= limit.mappings
                && descriptors <= limit.descriptors
                && threads <= limit.threads;
    }
}
