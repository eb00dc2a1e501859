package mpi;

import io.oriel.runtime.Communicator;

/**
 * Describes a completed operation or a probed message. Only a received or probed message has a source, a tag and a
 * length.
 */
public final class Status {
    static final io.oriel.runtime.Status NO_MESSAGE =
            new io.oriel.runtime.Status(Communicator.ANY_SOURCE, Communicator.ANY_TAG, 0);

    private final io.oriel.runtime.Status message;
    private final boolean cancelled;
    private final int index;

    Status(io.oriel.runtime.Status message) {
        this(message, false, 0);
    }

    Status(io.oriel.runtime.Status message, boolean cancelled, int index) {
        this.message = message;
        this.cancelled = cancelled;
        this.index = index;
    }

    /** Returns the sender's rank. */
    public int getSource() {
        return message.source();
    }

    /** Returns the message's tag. */
    public int getTag() {
        return message.tag();
    }

    /** Returns {@link MPI#SUCCESS}, because an operation that fails throws and has no status. */
    public int getError() {
        return MPI.SUCCESS;
    }

    /** Returns the request's index in the array that was tested or waited for. */
    public int getIndex() {
        return index;
    }

    /**
     * Returns the message's length in elements of a type, or {@link MPI#UNDEFINED} if that is not a whole number or
     * does not fit an {@code int}.
     */
    public int getCount(Datatype type) throws MPIException {
        return definedOrNot(Errhandler.general().call(() -> message.count(Datatype.of(type))));
    }

    /** Works like {@link #getCount}, but counts the predefined values that the type is built from. */
    public int getElements(Datatype type) throws MPIException {
        return definedOrNot(Errhandler.general().call(() -> Datatype.of(type).elementsIn(message.bytes())));
    }

    /** Tells whether {@link Request#cancel} ended the operation before it was matched. */
    public boolean isCancelled() throws MPIException {
        InitState.check();
        return cancelled;
    }

    private static int definedOrNot(long count) {
        return count < 0 || count > Integer.MAX_VALUE ? MPI.UNDEFINED : (int) count;
    }
}
