package io.oriel.am;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The operations of an {@link AmEndpoint} that wait for a status in a reply, oldest first, each with the buffer for its
 * fetched data. The holder of the endpoint's lock adds entries, and the thread that drives progress completes them.
 */
final class PendingFetches {
    private static final int CAPACITY = 1024;
    private static final TypeMap BYTES = TypeMap.of(PredefinedType.BYTE);

    private static final class Fetch {
        final TypedBuffer to = new TypedBuffer();

        long position;
        int bytes;

        @Nullable
        ErrorSink errors;
    }

    private final @Nullable Fetch[] ring = new Fetch[CAPACITY];
    private final AtomicLong added = new AtomicLong();
    private final AtomicLong delivered = new AtomicLong();

    /** Takes the place of each entry's buffer while it is unpacked, so that the entries need no cursors of their own. */
    private final TypedBuffer unpacking = new TypedBuffer();

    boolean isFull() {
        return added.get() - delivered.get() == CAPACITY;
    }

    /** Adds an operation that fetches a part of a typed buffer's packed stream. With 0 bytes it only has a status. */
    void add(TypedBuffer result, long position, int bytes, ErrorSink errors) {
        Fetch fetch = next();
        fetch.to.set(result);
        publish(fetch, position, bytes, errors);
    }

    /** Adds an operation that fetches the first bytes of a checked buffer. */
    void addContiguous(@Nullable Object buffer, long address, int bytes, ErrorSink errors) {
        Fetch fetch = next();
        fetch.to.set(buffer, address, bytes, BYTES);
        publish(fetch, 0, bytes, errors);
    }

    /** Completes one entry for each status in a reply. */
    void deliver(MessageBuffer reply) {
        for (int at = AmFormat.HEADER_BYTES; at < reply.length(); ) {
            long sequence = delivered.get();
            MalformedMessageException.require(sequence < added.get(), "it has more statuses than were asked for");
            Fetch fetch = Objects.requireNonNull(ring[(int) sequence & (CAPACITY - 1)]);
            if (reply.getByte(at++) == AmFormat.OK) {
                unpack(fetch, reply.address(at, fetch.bytes));
                at += fetch.bytes;
            } else {
                Objects.requireNonNull(fetch.errors).record(RangeError.read(reply, at));
                at += RangeError.BYTES;
            }
            fetch.to.clear();
            fetch.errors = null;
            delivered.setRelease(sequence + 1);
        }
    }

    private void unpack(Fetch fetch, long from) {
        try {
            if (fetch.bytes > 0) {
                unpacking.set(fetch.to).unpack(fetch.position, from, fetch.bytes);
            }
        } catch (OrielException closedMeanwhile) {
            Objects.requireNonNull(fetch.errors).record(closedMeanwhile);
        } finally {
            unpacking.clear();
        }
    }

    private Fetch next() {
        int index = (int) added.get() & (CAPACITY - 1);
        Fetch fetch = ring[index];
        if (fetch == null) {
            fetch = reuseOrAllocate();
            ring[index] = fetch;
        }
        return fetch;
    }

    private void publish(Fetch fetch, long position, int bytes, ErrorSink errors) {
        fetch.position = position;
        fetch.bytes = bytes;
        fetch.errors = errors;
        added.setRelease(added.get() + 1);
    }

    /** Reuses the entry that was completed last, so that a series of blocking calls needs only one entry. */
    private Fetch reuseOrAllocate() {
        int last = (int) (delivered.get() - 1) & (CAPACITY - 1);
        Fetch spare = ring[last];
        ring[last] = null;
        return spare != null ? spare : new Fetch();
    }
}
