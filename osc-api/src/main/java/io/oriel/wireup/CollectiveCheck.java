package io.oriel.wireup;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.spi.Host;
import io.oriel.transport.ByteArrays;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;

/** Makes a step of a collective call fail on all ranks or on none. */
public final class CollectiveCheck {
    private static final byte SUCCEEDED = -1;

    private CollectiveCheck() {}

    /**
     * Runs a local step on every rank, and returns the combination of their results.
     *
     * @param combine as {@link Host#allReduce} takes it, except that it may throw an {@link OrielException}, which all ranks then throw
     * @throws OrielException this rank's own failure, or else that of the lowest rank that failed
     */
    public static byte[] allReduce(Host host, Supplier<byte[]> step, BinaryOperator<byte[]> combine) {
        OrielException failure = null;
        byte[] result = {};
        try {
            result = step.get();
        } catch (OrielException e) {
            failure = e;
        } catch (OutOfMemoryError e) {
            failure = new OrielException(ErrorClass.NO_MEM, e.toString(), e);
        } catch (RuntimeException e) {
            failure = new OrielException(ErrorClass.OTHER, e.toString(), e);
        }
        byte[] all = host.allReduce(
                failure == null ? tagged(SUCCEEDED, result) : failed(failure, "rank " + host.rank() + " failed: "),
                (lower, higher) -> combineTagged(lower, higher, combine));
        if (failure != null) {
            throw failure;
        }
        if (all[0] != SUCCEEDED) {
            throw new OrielException(errorClass(all[0]), new String(untagged(all), StandardCharsets.UTF_8));
        }
        return untagged(all);
    }

    /** Does the same, but returns the results of all ranks. */
    public static ByteBuffer[] allGather(Host host, Supplier<byte[]> step) {
        byte[] all = allReduce(host, () -> ByteArrays.join(List.of(step.get())), ByteArrays::concat);
        return Arrays.stream(ByteArrays.split(all)).map(ByteBuffer::wrap).toArray(ByteBuffer[]::new);
    }

    /** Does the same for a step that has no result. */
    public static void run(Host host, Runnable step) {
        allReduce(
                host,
                () -> {
                    step.run();
                    return new byte[0];
                },
                (lower, _) -> lower);
    }

    private static byte[] combineTagged(byte[] lower, byte[] higher, BinaryOperator<byte[]> combine) {
        if (lower[0] != SUCCEEDED || higher[0] != SUCCEEDED) {
            return lower[0] != SUCCEEDED ? lower : higher;
        }
        try {
            return tagged(SUCCEEDED, combine.apply(untagged(lower), untagged(higher)));
        } catch (OrielException e) {
            return failed(e, "");
        }
    }

    private static byte[] failed(OrielException failure, String prefix) {
        return tagged((byte) failure.errorClass().code(), (prefix + failure.reason()).getBytes(StandardCharsets.UTF_8));
    }

    private static byte[] tagged(byte tag, byte[] bytes) {
        return ByteBuffer.allocate(1 + bytes.length).put(tag).put(bytes).array();
    }

    private static byte[] untagged(byte[] bytes) {
        return Arrays.copyOfRange(bytes, 1, bytes.length);
    }

    private static ErrorClass errorClass(int code) {
        for (ErrorClass errorClass : ErrorClass.values()) {
            if (errorClass.code() == code) {
                return errorClass;
            }
        }
        return ErrorClass.OTHER;
    }
}
