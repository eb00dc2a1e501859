package io.oriel.wireup;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Counts the cores that the ranks of a node may use between them. A launcher may have bound each rank to its own. */
final class CpuAffinity {
    private static final String FIELD = "Cpus_allowed:";

    private CpuAffinity() {}

    /** Returns this process's affinity mask, as a number with a bit for each core. */
    static BigInteger ownMask() {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1)) {
                if (line.startsWith(FIELD)) {
                    return new BigInteger(
                            line.substring(FIELD.length()).replace(",", "").strip(), 16);
                }
            }
            return BigInteger.ZERO;
        } catch (IOException e) {
            throw new OrielException(ErrorClass.OTHER, "Oriel needs Linux with /proc mounted: " + e, e);
        }
    }

    /**
     * Returns the number of the node's cores, given this process's mask and the union of the masks of all local ranks.
     */
    static int nodeCores(BigInteger own, BigInteger union) {
        int available = Runtime.getRuntime().availableProcessors();
        // If there are fewer processors than the mask allows, a container has a CPU quota, which its ranks share.
        return available == own.bitCount() ? union.bitCount() : available;
    }
}
