package io.oriel;

import io.oriel.error.OrielException;

/** A callback for the errors of a window's calls. If the handler returns, the call throws the exception. */
@FunctionalInterface
public interface ErrorHandler {
    /** Does nothing, so that the call throws. This is the handler of every new window. */
    ErrorHandler THROW = (_, _) -> {};

    /** Prints the stack trace and ends the job, with the code of the error class as its exit status. */
    ErrorHandler ABORT = Window::abort;

    /** Handles an error. It runs in the thread that made the failing call. */
    void handle(Window window, OrielException error);
}
