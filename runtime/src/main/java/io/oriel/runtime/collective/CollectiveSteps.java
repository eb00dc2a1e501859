package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.CollectiveMessages;
import io.oriel.runtime.p2p.RecvRequest;

/**
 * The sends and receives of one kind of collective on one communicator. Any send may wait for its receive, so no
 * algorithm relies on buffering. A receive fails unless its message belongs to the same kind of call and has exactly
 * the expected length.
 *
 * @param allowsShortMessages whether a message may also be shorter than its receive buffer
 */
record CollectiveSteps(
        CollectiveMessages messages, CollectiveKind kind, int rank, int size, boolean allowsShortMessages) {
    void send(TypedBuffer data, int destination) {
        messages.send(kind.id(), data, destination);
    }

    /** Receives a message, and returns the part of the buffer that was filled. The next two methods return the same. */
    TypedBuffer receive(TypedBuffer receiveBuffer, int source) {
        return verify(messages.receive(receiveBuffer, source), receiveBuffer, source);
    }

    TypedBuffer exchange(TypedBuffer data, int destination, TypedBuffer receiveBuffer, int source) {
        return verify(messages.exchange(kind.id(), data, destination, receiveBuffer, source), receiveBuffer, source);
    }

    /** Copies this rank's own block from the send buffer to the receive buffer. */
    TypedBuffer copyOwnBlock(TypedBuffer data, TypedBuffer receiveBuffer) {
        checkLength(data.bytes(), receiveBuffer, rank);
        data.copyTo(receiveBuffer);
        return receiveBuffer.prefix(data.bytes());
    }

    /** Returns the same steps, for messages whose length the receiver does not know. */
    CollectiveSteps allowingShortMessages() {
        return new CollectiveSteps(messages, kind, rank, size, true);
    }

    /** Returns the rank at a distance from this one, wrapping around at the ends. */
    int ringNeighbour(int distance) {
        return Math.floorMod((long) rank + distance, size);
    }

    /** Returns the rank at a distance from this one, or PROC_NULL if that is beyond either end. */
    int linearNeighbour(int distance) {
        long other = (long) rank + distance;
        return other >= 0 && other < size ? (int) other : Team.PROC_NULL;
    }

    private TypedBuffer verify(RecvRequest receive, TypedBuffer receiveBuffer, int source) {
        if (source == Team.PROC_NULL) {
            return receiveBuffer;
        }
        if (receive.collectiveId() != kind.id()) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "rank " + source + " is in " + CollectiveKind.displayNameOf(receive.collectiveId())
                            + " instead; all ranks must make the same collective calls in the same order");
        }
        checkLength(receive.sentBytes(), receiveBuffer, source);
        receive.throwIfFailed();
        return receiveBuffer.prefix(receive.sentBytes());
    }

    void checkLength(long bytes, TypedBuffer receiveBuffer, int source) {
        if (bytes > receiveBuffer.bytes() || (bytes < receiveBuffer.bytes() && !allowsShortMessages)) {
            throw new OrielException(
                    bytes > receiveBuffer.bytes() ? ErrorClass.TRUNCATE : ErrorClass.NOT_SAME,
                    "rank " + source + " sends " + bytes + " bytes where this rank expects " + receiveBuffer.bytes()
                            + "; the counts and types of a collective must agree");
        }
    }
}
