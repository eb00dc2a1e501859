package io.oriel.progress;

/** Thrown by a handler for a message that breaks its protocol. The progress engine logs the message and drops it. */
public final class MalformedMessageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public MalformedMessageException(String problem) {
        super(problem, null, false, false);
    }

    /** Throws unless a condition that every well-formed message meets is true. */
    public static void require(boolean condition, String problem) {
        if (!condition) {
            throw new MalformedMessageException(problem);
        }
    }
}
