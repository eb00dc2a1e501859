package mpi;

import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.Communicator;

/**
 * Describes a completed operation or a probed message. Only a received or probed message has a source, a tag and a
 * length.
 */
public final class Status {
    static final io.oriel.runtime.Status NO_MESSAGE =
            new io.oriel.runtime.Status(Communicator.ANY_SOURCE, Communicator.ANY_TAG, 0);

    private io.oriel.runtime.Status message;
    private boolean cancelled;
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

    /** Works like {@link #getElements}, but the result need not fit an {@code int}. */
    public Count getElementsX(Datatype type) throws MPIException {
        long elements = Errhandler.general().call(() -> Datatype.of(type).elementsIn(message.bytes()));
        return new Count(elements < 0 ? MPI.UNDEFINED : elements);
    }

    /** Sets the length, so that {@link #getElements} returns the count for that type. */
    public void setElements(Datatype type, int count) throws MPIException {
        setElementsX(type, new Count(count));
    }

    /** Works like {@link #setElements}, for a count that need not fit an {@code int}. */
    public void setElementsX(Datatype type, Count count) throws MPIException {
        long bytes = Errhandler.general()
                .call(() -> bytesOf(
                        Datatype.of(type), Errhandler.required(count, "count").getCount()));
        message = new io.oriel.runtime.Status(message.source(), message.tag(), bytes);
    }

    /** Sets what {@link #isCancelled} returns. */
    public void setCancelled(boolean flag) throws MPIException {
        InitState.check();
        cancelled = flag;
    }

    /** Tells whether {@link Request#cancel} ended the operation before it was matched. */
    public boolean isCancelled() throws MPIException {
        InitState.check();
        return cancelled;
    }

    private static int definedOrNot(long count) {
        return count < 0 || count > Integer.MAX_VALUE ? MPI.UNDEFINED : (int) count;
    }

    /** Returns the packed length of a type's first predefined values. */
    private static long bytesOf(TypeMap type, long values) {
        if (values < 0) {
            throw new OrielException(ErrorClass.COUNT, "count " + values + " is negative");
        }
        if (type.size() == 0) {
            return 0;
        }
        long each = type.elementsIn(type.size());
        long low = 0;
        for (long high = type.size(); low < high; ) {
            long middle = (low + high) >>> 1;
            if (type.elementsIn(endOfValue(type, middle)) < values % each) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return type.bytes(values / each) + endOfValue(type, low);
    }

    /** Rounds a packed length up to a whole number of predefined values. */
    private static long endOfValue(TypeMap type, long bytes) {
        long end = bytes;
        while (type.elementsIn(end) < 0) {
            end++;
        }
        return end;
    }
}
