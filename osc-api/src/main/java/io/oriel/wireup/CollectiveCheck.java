package io.oriel.wireup;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.spi.Host;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.Supplier;

/** Makes a step of a collective call fail on all ranks or on none. */
public final class CollectiveCheck {
    private static final byte SUCCEEDED = -1;

    private CollectiveCheck() {}

    /**
     * Runs a local step on every rank, and returns all their results.
     *
     * @throws OrielException this rank's own failure, or else that of the lowest rank that failed
     */
    public static ByteBuffer[] allGather(Host host, Supplier<byte[]> step) {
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
        byte[][] all = host.allGather(
                failure == null
                        ? tagged(SUCCEEDED, result)
                        : tagged(
                                (byte) failure.errorClass().code(),
                                failure.reason().getBytes(StandardCharsets.UTF_8)));
        if (failure != null) {
            throw failure;
        }
        ByteBuffer[] results = new ByteBuffer[all.length];
        for (int rank = 0; rank < all.length; rank++) {
            byte[] bytes = all[rank];
            if (bytes[0] != SUCCEEDED) {
                String reason = new String(bytes, 1, bytes.length - 1, StandardCharsets.UTF_8);
                throw new OrielException(errorClass(bytes[0]), "rank " + rank + " failed: " + reason);
            }
            results[rank] = ByteBuffer.wrap(bytes, 1, bytes.length - 1).slice();
        }
        return results;
    }

    /** Does the same for a step that has no result. */
    public static void run(Host host, Runnable step) {
        allGather(host, () -> {
            step.run();
            return new byte[0];
        });
    }

    private static byte[] tagged(byte tag, byte[] bytes) {
        return ByteBuffer.allocate(1 + bytes.length).put(tag).put(bytes).array();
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
