package io.oriel.error.context;

import io.oriel.error.OrielException;

/** Says where a failure happened, which the code that finds it seldom knows. */
public final class ErrorContext {
    private ErrorContext() {}

    /** Returns the same failure, with a place in front of its reason. */
    public static OrielException prefix(String place, OrielException failure) {
        var placed = new OrielException(failure.errorClass(), place + ": " + failure.reason(), failure.getCause());
        placed.setStackTrace(failure.getStackTrace());
        for (Throwable other : failure.getSuppressed()) {
            placed.addSuppressed(other);
        }
        return placed;
    }

    /**
     * Returns the name of the call that the program made. That is {@code call}, unless the program called package
     * {@code mpi}, whose methods have names of their own. It walks the stack, so it is for errors only.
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
