package io.oriel.runtime.bootstrap;

import io.oriel.transport.ByteArrays;
import io.oriel.wireup.KeyValueHost;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

/** The collective calls of a launcher that offers a key-value store and a barrier, as PMI-1 and PMIx do. */
abstract class KeyValueBootstrap extends Bootstrap implements KeyValueHost {
    /** The most values that a rank gets at one level of an all-reduce. A job up to this size has only one level. */
    private static final int FAN_IN = 32;

    /** The number of all-reduces so far. It is part of each key, so that none is used twice. */
    private int reductions;

    /** Stores one of this rank's values. */
    abstract void put(String key, byte[] bytes) throws IOException;

    /** Waits for all ranks, and makes the values that they have stored visible. */
    abstract void barrier() throws IOException;

    abstract byte[] get(int owner, String key) throws IOException;

    @Override
    public final IntFunction<byte[]> publish(byte[] mine) {
        String key = call(() -> {
            String next = "oriel-" + reductions + "-published";
            put(next, mine);
            return next;
        });
        return owner -> owner == rank ? mine : call(() -> get(owner, key));
    }

    @Override
    public final byte[] allReduce(byte[] mine, BinaryOperator<byte[]> combine) {
        return call(() -> reduce(mine, combine));
    }

    @Override
    final byte[][] exchange(byte[] mine) throws IOException {
        return ByteArrays.split(reduce(ByteArrays.join(List.of(mine)), ByteArrays::concat));
    }

    /**
     * Reduces along a tree, because each get is a round trip to the launcher. The first of {@code span} consecutive ranks puts the value of them
     * all. Each level combines {@link #FAN_IN} such values, and in the end every rank gets that of the whole job.
     */
    private byte[] reduce(byte[] mine, BinaryOperator<byte[]> combine) throws IOException {
        String key = "oriel-" + ++reductions + "-";
        put(key + 1, mine);
        barrier();
        if (size <= FAN_IN) {
            return combineRange(key, 1, 0, mine, combine);
        }
        byte[] value = mine;
        long span = 1;
        for (; span < size; span *= FAN_IN) {
            if (rank % (span * FAN_IN) == 0) {
                value = combineRange(key, span, rank, value, combine);
                put(key + span * FAN_IN, deflate(value));
            }
            barrier();
        }
        return rank == 0 ? value : inflate(get(0, key + span));
    }

    /** Combines the values of up to {@link #FAN_IN} spans, from a rank on. It needs no get for its own. */
    private byte[] combineRange(String key, long span, int first, byte[] own, BinaryOperator<byte[]> combine)
            throws IOException {
        byte[] result = own;
        for (long owner = first; owner < Math.min(first + span * FAN_IN, size); owner += span) {
            byte[] value = owner == rank
                    ? own
                    : span == 1 ? get((int) owner, key + span) : inflate(get((int) owner, key + span));
            result = owner == first ? value : combine.apply(result, value);
        }
        return result;
    }

    /** The values of many ranks are much alike, and a get of PMI-1 carries less than a kilobyte. */
    private static byte[] deflate(byte[] value) throws IOException {
        try (var packed = new DeflaterInputStream(new ByteArrayInputStream(value))) {
            return packed.readAllBytes();
        }
    }

    private static byte[] inflate(byte[] packed) throws IOException {
        try (var value = new InflaterInputStream(new ByteArrayInputStream(packed))) {
            return value.readAllBytes();
        }
    }
}
