package io.oriel.error.context;

import io.oriel.error.OrielException;

/** Adds the rank, window and call to an error. The code that detects an error seldom knows them. */
public final class ErrorContext {
    private ErrorContext() {}

    /** Returns the same error, with a context in front of its reason. */
    public static OrielException prefix(String place, OrielException failure) {
        var placed = new OrielException(failure.errorClass(), place + ": " + failure.reason(), failure.getCause());
        placed.setStackTrace(failure.getStackTrace());
        for (Throwable other : failure.getSuppressed()) {
            placed.addSuppressed(other);
        }
        return placed;
    }

    /**
     * Returns the name of the call that the application made. That is {@code call}, unless the application called
     * package {@code mpi}, whose methods have names of their own. This method walks the stack, so it is for errors
     * only.
     */
    public static String calledMethod(String call) {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getClassName().matches("mpi\\.\\w+"))
                        .map(frame -> frame.getMethodName().equals("<init>")
                                ? "new " + frame.getClassName()
                                : frame.getMethodName())
                        .reduce(call, (_, outer) -> outer));
    }
}
