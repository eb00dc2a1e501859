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
     * Reduces along a tree, because each get is a round trip to the launcher. A <em>span</em> is a range of consecutive ranks, whose first rank
     * stores the value of them all. Each level combines {@link #FAN_IN} spans into one, and in the end every rank gets the value of the whole job.
     */
    private byte[] reduce(byte[] mine, BinaryOperator<byte[]> combine) throws IOException {
        reductions++;
        putSpan(1, mine);
        barrier();
        if (size <= FAN_IN) {
            return combineSpans(0, 1, mine, combine);
        }
        byte[] value = mine;
        long span = 1;
        for (; span < size; span *= FAN_IN) {
            if (rank % (span * FAN_IN) == 0) {
                value = combineSpans(rank, span, value, combine);
                putSpan(span * FAN_IN, value);
            }
            barrier();
        }
        return rank == 0 ? value : getSpan(0, span);
    }

    /**
     * Combines the values of up to {@link #FAN_IN} spans, from the rank {@code first} on.
     *
     * @param own the value of the span that begins with this rank
     */
    private byte[] combineSpans(int first, long span, byte[] own, BinaryOperator<byte[]> combine) throws IOException {
        byte[] result = own;
        for (long owner = first; owner < Math.min(first + span * FAN_IN, size); owner += span) {
            byte[] value = owner == rank ? own : getSpan((int) owner, span);
            result = owner == first ? value : combine.apply(result, value);
        }
        return result;
    }

    private void putSpan(long span, byte[] value) throws IOException {
        put(spanKey(span), span == 1 ? value : deflate(value));
    }

    private byte[] getSpan(int first, long span) throws IOException {
        byte[] stored = get(first, spanKey(span));
        return span == 1 ? stored : inflate(stored);
    }

    private String spanKey(long span) {
        return "oriel-" + reductions + "-" + span;
    }

    /** Compression saves round trips, because the values of many ranks are much alike, and a get of PMI-1 carries less than a kilobyte. */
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
