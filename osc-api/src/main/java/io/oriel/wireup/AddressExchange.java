package io.oriel.wireup;

import io.oriel.config.Config;
import io.oriel.spi.Host;
import io.oriel.transport.ByteArrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One collective round of the wire-up. The ranks combine a summary that all need, and each offers addresses that only its peers need. In a small
 * job the addresses travel with the summary. In a large one they stay with a {@link KeyValueHost} until a rank asks for them.
 */
public final class AddressExchange {
    private static final String PREFETCH_RANKS = "ORIEL_PREFETCH_RANKS";
    private static final int DEFAULT_PREFETCH_RANKS = 32;
    private static final int MOST_RANKS = 999_999_999;

    /**
     * What one rank contributes.
     *
     * @param prefetches whether the rank wants all addresses gathered. They are, if all ranks want that
     */
    @SuppressWarnings("ArrayRecordComponent") // These records are never compared.
    public record Part(byte[] summary, byte[] addresses, boolean prefetches) {}

    private final Host host;
    private final byte[] summary;
    private final byte[][] gathered;
    private @Nullable IntFunction<byte[]> published;

    /** Runs the round, which fails on all ranks or on none. */
    public AddressExchange(Host host, Supplier<Part> step, BinaryOperator<byte[]> combine) {
        this.host = host;
        byte[][] all = ByteArrays.split(CollectiveCheck.allReduce(host, () -> offer(step.get()), (lower, higher) -> {
            byte[][] first = ByteArrays.split(lower);
            byte[][] second = ByteArrays.split(higher);
            return ByteArrays.join(List.of(combine.apply(first[0], second[0]), ByteArrays.concat(first[1], second[1])));
        }));
        summary = all[0];
        gathered = ByteArrays.split(all[1]);
    }

    /** Returns the size up to which a job or a window gathers the addresses and keys of all its ranks in advance. */
    public static int prefetchRanks(Config config) {
        return config.number(PREFETCH_RANKS, DEFAULT_PREFETCH_RANKS, MOST_RANKS);
    }

    public byte[] summary() {
        return summary;
    }

    public byte[] addressesOf(int rank) {
        return gathered.length == host.size()
                ? gathered[rank]
                : Objects.requireNonNull(published).apply(rank);
    }

    private byte[] offer(Part own) {
        published = host instanceof KeyValueHost store ? store.publish(own.addresses()) : null;
        boolean travels = own.prefetches() || published == null;
        return ByteArrays.join(List.of(own.summary(), ByteArrays.join(travels ? List.of(own.addresses()) : List.of())));
    }
}
