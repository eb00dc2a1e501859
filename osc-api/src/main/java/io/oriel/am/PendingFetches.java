package io.oriel.am;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import java.util.ArrayDeque;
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

        /** The position of each block of an indexed operation, or null. */
        long @Nullable [] positions;

        int blocks;

        @Nullable
        ErrorSink errors;
    }

    private final @Nullable Fetch[] ring = new Fetch[CAPACITY];
    private final AtomicLong added = new AtomicLong();
    private final AtomicLong delivered = new AtomicLong();

    /** Takes the place of each entry's buffer while it is unpacked, so that the entries need no cursors of their own. */
    private final TypedBuffer unpacking = new TypedBuffer();

    /** The arrays of positions that no entry uses. The entries do not keep them, because few are in use at a time. */
    private final ArrayDeque<long[]> sparePositions = new ArrayDeque<>(0);

    boolean isFull() {
        return added.get() - delivered.get() == CAPACITY;
    }

    /** Adds an operation that fetches a part of a typed buffer's packed stream. With 0 bytes it only has a status. */
    void add(TypedBuffer result, long position, int bytes, ErrorSink errors) {
        Fetch fetch = next();
        fetch.to.set(result);
        publish(fetch, position, bytes, errors);
    }

    /** Adds an operation that fetches contiguous bytes to a position of a checked buffer. */
    void addContiguous(@Nullable Object buffer, long address, long position, int bytes, ErrorSink errors) {
        Fetch fetch = next();
        fetch.to.set(buffer, address, position + bytes, BYTES);
        publish(fetch, position, bytes, errors);
    }

    /** Adds an operation that fetches blocks to some positions of a contiguous buffer. */
    void addIndexed(
            TypedBuffer result, long @Nullable [] positions, int first, int blocks, int blockBytes, ErrorSink errors) {
        if (positions == null) {
            add(result, (long) first * blockBytes, blocks * blockBytes, errors);
            return;
        }
        long[] copy;
        synchronized (sparePositions) {
            copy = sparePositions.poll();
        }
        if (copy == null || copy.length < blocks) {
            copy = new long[2 * Integer.highestOneBit(blocks)];
        }
        System.arraycopy(positions, first, copy, 0, blocks);
        Fetch fetch = next();
        fetch.to.set(result);
        fetch.positions = copy;
        fetch.blocks = blocks;
        publish(fetch, 0, blocks * blockBytes, errors);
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
            if (fetch.positions != null) {
                synchronized (sparePositions) {
                    sparePositions.push(fetch.positions);
                }
                fetch.positions = null;
            }
            fetch.to.clear();
            fetch.errors = null;
            delivered.setRelease(sequence + 1);
        }
    }

    private void unpack(Fetch fetch, long from) {
        try {
            if (fetch.positions != null) {
                fetch.to.unpackBlocks(fetch.positions, from, null, 0, fetch.blocks, fetch.bytes / fetch.blocks);
            } else if (fetch.bytes > 0) {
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
