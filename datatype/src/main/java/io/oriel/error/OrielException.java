package io.oriel.error;

import org.jspecify.annotations.Nullable;

/**
 * Reports a call that Oriel refused or could not finish. The message states the offending value and the broken rule.
 */
public final class OrielException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorClass errorClass;
    private final String reason;

    /** Creates an exception whose message is the reason followed by the error class. */
    public OrielException(ErrorClass errorClass, String reason) {
        this(errorClass, reason, null);
    }

    /** Creates an exception with a cause. */
    public OrielException(ErrorClass errorClass, String reason, @Nullable Throwable cause) {
        super(reason + " [" + errorClass + "]", cause);
        this.errorClass = errorClass;
        this.reason = reason;
    }

    /** Returns the MPI error class. */
    public ErrorClass errorClass() {
        return errorClass;
    }

    /** Returns the message without the error class. */
    public String reason() {
        return reason;
    }
}
