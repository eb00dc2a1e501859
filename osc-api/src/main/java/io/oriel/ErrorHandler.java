package io.oriel;

import io.oriel.error.OrielException;

/** Sees each error of a window's calls. If it returns, the call throws the exception. */
@FunctionalInterface
public interface ErrorHandler {
    /** Only lets the call throw. Every window starts with it. */
    ErrorHandler THROW = (_, _) -> {};

    /** Prints the stack trace and ends the job, with the code of the error class as its exit status. */
    ErrorHandler ABORT = Window::abort;

    /** Handles an error, on the thread that made the call. */
    void handle(Window window, OrielException error);
}
