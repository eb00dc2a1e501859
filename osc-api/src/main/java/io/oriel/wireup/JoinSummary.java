package io.oriel.wireup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.ByteArrays;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * What all ranks need to know of a range of consecutive ranks after the first round of the wire-up.
 *
 * @param firstRank the lowest rank of the range
 * @param identity the version and the transport, which must be the same in all ranks
 * @param sharedSettings the names of the settings that are on, between spaces. They must be the same too
 * @param loopback the kernel and the network namespace if all ranks have the same, and otherwise empty
 * @param secrets the random numbers of the lowest rank
 * @param nodes the {@link NodeMap}
 */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared.
record JoinSummary(
        int firstRank, String identity, String sharedSettings, String loopback, byte[] secrets, byte[] nodes) {
    /** Returns the summary of two adjacent ranges, or throws if they cannot be in one job. */
    static byte[] combine(byte[] lower, byte[] higher, int jobSize) {
        if (!identityOf(lower).equals(identityOf(higher))) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "%s, but %s; all ranks need one version and transport"
                            .formatted(describe(lower), describe(higher)));
        }
        JoinSummary first = read(lower);
        JoinSummary second = read(higher);
        first.checkSettingsAreOnIn(second);
        second.checkSettingsAreOnIn(first);
        return new JoinSummary(
                        first.firstRank,
                        first.identity,
                        first.sharedSettings,
                        first.loopback.equals(second.loopback) ? first.loopback : "",
                        first.secrets,
                        NodeMap.combine(first.nodes, second.nodes, jobSize))
                .toBytes();
    }

    /** Some launchers pass a variable to the ranks of one node only. */
    private void checkSettingsAreOnIn(JoinSummary other) {
        List<String> others = List.of(other.sharedSettings.split(" ", -1));
        for (String name : sharedSettings.split(" ", -1)) {
            if (!name.isEmpty() && !others.contains(name)) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "rank %d has %s, but rank %d has not; give it to all ranks, as mpirun does with -x %2$s"
                                .formatted(firstRank, name, other.firstRank));
            }
        }
    }

    /** Every version begins with its identity, and this one continues with a zero byte and the rank. Only the rest may change. */
    byte[] toBytes() {
        byte[] name = identity.getBytes(UTF_8);
        byte[] rest =
                ByteArrays.join(List.of(sharedSettings.getBytes(UTF_8), loopback.getBytes(UTF_8), secrets, nodes));
        return ByteBuffer.allocate(name.length + 1 + Integer.BYTES + rest.length)
                .put(name)
                .put((byte) 0)
                .putInt(firstRank)
                .put(rest)
                .array();
    }

    static JoinSummary read(byte[] bytes) {
        ByteBuffer from = ByteBuffer.wrap(bytes).position(identityLength(bytes) + 1);
        int firstRank = from.getInt();
        byte[][] parts = ByteArrays.split(from);
        return new JoinSummary(
                firstRank,
                identityOf(bytes),
                new String(parts[0], UTF_8),
                new String(parts[1], UTF_8),
                parts[2],
                parts[3]);
    }

    /** Version 0.1.0 does not send its rank. */
    private static String describe(byte[] bytes) {
        int at = identityLength(bytes) + 1;
        return (at < bytes.length ? "rank " + ByteBuffer.wrap(bytes).getInt(at) : "a rank") + " runs "
                + identityOf(bytes);
    }

    private static String identityOf(byte[] bytes) {
        return new String(bytes, 0, identityLength(bytes), UTF_8);
    }

    private static int identityLength(byte[] bytes) {
        int length = 0;
        while (length < bytes.length && bytes[length] != 0) {
            length++;
        }
        return length;
    }
}
