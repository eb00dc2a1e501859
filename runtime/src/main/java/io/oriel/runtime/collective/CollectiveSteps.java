package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.CollectiveMessages;
import io.oriel.runtime.p2p.RecvRequest;
import io.oriel.runtime.p2p.TypedBuffer;

/**
 * The steps that one kind of collective takes on one communicator. Any send may wait for its receive, so no algorithm
 * relies on buffering. A receive fails unless its message is of the same call and of exactly the expected length.
 *
 * @param spareRoom whether a message may also be shorter than the room for it
 */
record CollectiveSteps(CollectiveMessages channel, CollectiveKind call, int rank, int size, boolean spareRoom) {
    void send(TypedBuffer data, int destination) {
        channel.send(call.label(), data, destination);
    }

    /** Returns the part of the room that was filled, as do the next two methods. */
    TypedBuffer receive(TypedBuffer room, int source) {
        return verify(channel.receive(room, source), room, source);
    }

    TypedBuffer exchange(TypedBuffer data, int destination, TypedBuffer room, int source) {
        return verify(channel.exchange(call.label(), data, destination, room, source), room, source);
    }

    /** Moves this rank's own share. */
    TypedBuffer keep(TypedBuffer data, TypedBuffer room) {
        checkLength(data.bytes(), room, rank);
        data.copyTo(room);
        return room.prefix(data.bytes());
    }

    /** Returns the same steps, for messages whose length the receiver does not know. */
    CollectiveSteps withSpareRoom() {
        return new CollectiveSteps(channel, call, rank, size, true);
    }

    /** Returns the rank at a distance from this one, around the ring. */
    int around(int distance) {
        return Math.floorMod((long) rank + distance, size);
    }

    /** Returns the rank at a distance from this one, or PROC_NULL beyond either end. */
    int along(int distance) {
        long other = (long) rank + distance;
        return other >= 0 && other < size ? (int) other : Team.PROC_NULL;
    }

    private TypedBuffer verify(RecvRequest receive, TypedBuffer room, int source) {
        if (source == Team.PROC_NULL) {
            return room;
        }
        if (receive.label() != call.label()) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "rank " + source + " is in " + CollectiveKind.titleOf(receive.label())
                            + " instead; all ranks must make the same collective calls in the same order");
        }
        checkLength(receive.sentBytes(), room, source);
        receive.check();
        return room.prefix(receive.sentBytes());
    }

    void checkLength(long bytes, TypedBuffer room, int source) {
        if (bytes > room.bytes() || (bytes < room.bytes() && !spareRoom)) {
            throw new OrielException(
                    bytes > room.bytes() ? ErrorClass.TRUNCATE : ErrorClass.NOT_SAME,
                    "rank " + source + " sends " + bytes + " bytes where this rank expects " + room.bytes()
                            + "; the counts and types of a collective must agree");
        }
    }
}
