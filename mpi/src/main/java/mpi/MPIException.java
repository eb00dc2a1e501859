package mpi;

import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import org.jspecify.annotations.Nullable;

/** Reports a call that failed. The message states the offending value and the broken rule. */
public final class MPIException extends Exception {
    private static final long serialVersionUID = 1;

    private final int errorClass;

    /** Creates an exception of class {@link MPI#ERR_OTHER}. */
    public MPIException(String message) {
        this(MPI.ERR_OTHER, message, null);
    }

    /** Creates an exception of class {@link MPI#ERR_OTHER}. */
    public MPIException(Throwable cause) {
        super(cause);
        errorClass = MPI.ERR_OTHER;
    }

    MPIException(int errorClass, @Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    static MPIException of(OrielException cause) {
        // Errors from Oriel's own API already name the call, but those from this package's checks do not.
        String call = ErrorContext.calledMethod("") + ": ";
        String message = String.valueOf(cause.getMessage());
        return new MPIException(cause.errorClass().code(), message.contains(call) ? message : call + message, cause);
    }

    /** Returns one of the {@code MPI.ERR_} constants, or the code of another {@link io.oriel.error.ErrorClass}. */
    public int getErrorClass() {
        return errorClass;
    }

    /** Returns the same as {@link #getErrorClass}. */
    public int getErrorCode() {
        return errorClass;
    }
}
