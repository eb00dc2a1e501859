package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An error handler, which is {@link MPI#ERRORS_ARE_FATAL}, {@link MPI#ERRORS_ABORT} or {@link MPI#ERRORS_RETURN}. */
public final class Errhandler {
    private final boolean fatal;

    Errhandler(boolean fatal) {
        this.fatal = fatal;
    }

    /** Returns the handler of the calls that belong to no window or communicator. */
    static Errhandler general() {
        return MPI.COMM_WORLD.handler();
    }

    static <T> T required(@Nullable T argument, String what) {
        if (argument == null) {
            throw new OrielException(ErrorClass.ARG, "the " + what + " is null");
        }
        return argument;
    }

    /**
     * Returns the handler for a freed handle that had this one. MPI prescribes the general handler, but a program may
     * expect either.
     */
    Errhandler onceFreed() {
        return fatal ? general() : this;
    }

    /** Makes a call to Oriel's own API, and handles its error. */
    <T extends @Nullable Object> T call(Supplier<T> action) throws MPIException {
        InitState.check();
        try {
            return action.get();
        } catch (OrielException e) {
            throw raise(e);
        }
    }

    void run(Runnable action) throws MPIException {
        InitState.check();
        try {
            action.run();
        } catch (OrielException e) {
            throw raise(e);
        }
    }

    /** Ends the job, or returns the exception to throw. */
    MPIException raise(OrielException error) {
        return raise(MPIException.of(error));
    }

    @SuppressWarnings("SystemOut") // The last message of a job must not depend on how logging is set up.
    MPIException raise(MPIException error) {
        if (!InitState.isRunning()) {
            return InitState.notRunning();
        }
        if (fatal) {
            // The text is written in one call, so that the lines of several ranks do not mingle.
            StringWriter text = new StringWriter();
            text.write("Fatal error on rank " + InitState.rank() + " (MPI.ERRORS_ARE_FATAL): ");
            error.printStackTrace(new PrintWriter(text));
            System.err.print(text);
            InitState.abort(error.getErrorClass());
        }
        return error;
    }

    /** Handles an error that the application itself reports. */
    void report(int errorCode) {
        var _ = raise(new MPIException(errorCode, "the program called the error handler with code " + errorCode, null));
    }
}
