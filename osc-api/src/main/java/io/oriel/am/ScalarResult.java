package io.oriel.am;

import io.oriel.datatype.layout.Copy;

/** The place for the outcome of the one operation that a thread is waiting for. */
record ScalarResult(Object buffer, BlockingError error) {
    private static final ThreadLocal<ScalarResult> OWN =
            ThreadLocal.withInitial(() -> new ScalarResult(new long[1], new BlockingError()));

    static ScalarResult ofThisThread() {
        return OWN.get();
    }

    /** Returns the sign-extended bits that a complete operation has fetched, or throws its failure. */
    long take(int width) {
        error.throwIfPresent();
        return Copy.load(buffer, 0, width);
    }
}
