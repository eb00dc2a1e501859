package io.oriel.am;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The place for the outcome of the one operation that a thread is waiting for. */
final class ScalarResult {
    private static final ThreadLocal<ScalarResult> OWN = ThreadLocal.withInitial(ScalarResult::new);

    private final BlockingError error = new BlockingError();
    private final long[] word = new long[1];

    /** A shorter value has a buffer of its own, because copying part of an array's element may allocate. */
    private final byte[] narrow = new byte[Integer.BYTES];

    private final ByteBuffer narrowView = ByteBuffer.wrap(narrow).order(ByteOrder.nativeOrder());

    static ScalarResult ofThisThread() {
        return OWN.get();
    }

    Object buffer(int width) {
        return width == Long.BYTES ? word : narrow;
    }

    BlockingError error() {
        return error;
    }

    /** Returns the sign-extended bits that a complete operation has fetched, or throws its failure. */
    long take(int width) {
        error.throwIfPresent();
        return switch (width) {
            case Long.BYTES -> word[0];
            case Integer.BYTES -> narrowView.getInt(0);
            case Short.BYTES -> narrowView.getShort(0);
            default -> narrow[0];
        };
    }
}
