package io.oriel.error.place;

import io.oriel.error.OrielException;

/** Says where a failure happened, which the code that finds it seldom knows. */
public final class Places {
    private Places() {}

    /** Returns the same failure, with a place in front of its reason. */
    public static OrielException at(String place, OrielException failure) {
        var placed = new OrielException(failure.errorClass(), place + ": " + failure.reason(), failure.getCause());
        placed.setStackTrace(failure.getStackTrace());
        return placed;
    }
}
