package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.CollectiveMessages;
import io.oriel.runtime.p2p.RecvRequest;

/**
 * The steps that one kind of collective takes on one communicator. Any send may wait for its receive, so no algorithm
 * relies on buffering. A receive fails unless its message is of the same call and of exactly the expected length.
 *
 * @param allowsShortMessages whether a message may also be shorter than the room for it
 */
record CollectiveSteps(
        CollectiveMessages messages, CollectiveKind kind, int rank, int size, boolean allowsShortMessages) {
    void send(TypedBuffer data, int destination) {
        messages.send(kind.id(), data, destination);
    }

    /** Returns the part of the room that was filled, as do the next two methods. */
    TypedBuffer receive(TypedBuffer receiveBuffer, int source) {
        return verify(messages.receive(receiveBuffer, source), receiveBuffer, source);
    }

    TypedBuffer exchange(TypedBuffer data, int destination, TypedBuffer receiveBuffer, int source) {
        return verify(messages.exchange(kind.id(), data, destination, receiveBuffer, source), receiveBuffer, source);
    }

    /** Moves this rank's own share. */
    TypedBuffer copyOwnBlock(TypedBuffer data, TypedBuffer receiveBuffer) {
        checkLength(data.bytes(), receiveBuffer, rank);
        data.copyTo(receiveBuffer);
        return receiveBuffer.prefix(data.bytes());
    }

    /** Returns the same steps, for messages whose length the receiver does not know. */
    CollectiveSteps allowingShortMessages() {
        return new CollectiveSteps(messages, kind, rank, size, true);
    }

    /** Returns the rank at a distance from this one, around the ring. */
    int ringNeighbour(int distance) {
        return Math.floorMod((long) rank + distance, size);
    }

    /** Returns the rank at a distance from this one, or PROC_NULL beyond either end. */
    int lineNeighbour(int distance) {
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
