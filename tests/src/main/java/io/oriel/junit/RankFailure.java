package io.oriel.junit;

import org.jspecify.annotations.Nullable;

/** Represents an exception or a thread of a rank in JUnit's JVM. It has the rank's own stack. */
final class RankFailure extends AssertionError {
    private static final long serialVersionUID = 1;

    RankFailure(String description, StackTraceElement[] stack, @Nullable Throwable cause) {
        super(description, cause);
        setStackTrace(stack);
    }

    /** Returns the same failure, with the rank where it happened in front of its description. */
    RankFailure at(String place) {
        var placed = new RankFailure(place + ": " + getMessage(), getStackTrace(), getCause());
        for (Throwable suppressed : getSuppressed()) {
            placed.addSuppressed(suppressed);
        }
        return placed;
    }

    /** Returns only the description, which already names the class of the original exception. */
    @Override
    @SuppressWarnings("OverrideThrowableToString")
    public String toString() {
        return String.valueOf(getMessage());
    }
}
