package io.oriel.junit;

import org.jspecify.annotations.Nullable;

/** Stands in JUnit's JVM for an exception or a thread in a rank, with the rank's own stack. */
final class RankFailure extends AssertionError {
    private static final long serialVersionUID = 1;

    RankFailure(String description, StackTraceElement[] stack, @Nullable Throwable cause) {
        super(description, cause);
        setStackTrace(stack);
    }

    /** Returns the same failure, with the place where it happened in front of its description. */
    RankFailure at(String place) {
        var placed = new RankFailure(place + ": " + getMessage(), getStackTrace(), getCause());
        for (Throwable suppressed : getSuppressed()) {
            placed.addSuppressed(suppressed);
        }
        return placed;
    }

    /** The description names the original's class, so this one's would only be in the way. */
    @Override
    @SuppressWarnings("OverrideThrowableToString")
    public String toString() {
        return String.valueOf(getMessage());
    }
}
