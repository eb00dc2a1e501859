package io.oriel.runtime;

import io.oriel.Group;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypeMap;

/**
 * Describes a received message.
 *
 * @param source the sender's rank in the communicator
 * @param tag the message's tag
 * @param bytes the length of the message's data, without the holes of any datatype
 */
public record Status(int source, int tag, long bytes) {
    /** Returns the message's length in elements of a type, or {@link Group#UNDEFINED} if that is not a whole number. */
    public long count(Datatype type) {
        long size = TypeMap.of(type).size();
        if (size == 0) {
            return bytes == 0 ? 0 : Group.UNDEFINED;
        }
        return bytes % size == 0 ? bytes / size : Group.UNDEFINED;
    }
}
