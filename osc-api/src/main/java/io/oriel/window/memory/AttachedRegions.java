package io.oriel.window.memory;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The memory that this rank has attached to a dynamic window. Used under the progress guard only, so that a message is
 * checked and served wholly before or wholly after a detach.
 */
public final class AttachedRegions {
    /** An attached segment; also the key by which one is looked up. */
    public static final class Attachment implements Comparable<Attachment> {
        private final @Nullable RetainedSegment memory;
        private final IdentityHashMap<Transport, MemoryRegion> registrations = new IdentityHashMap<>(1);
        private long start;
        private final long bytes;
        private final long number;
        private final AtomicInteger pins = new AtomicInteger();

        private Attachment(@Nullable RetainedSegment retained, long start, long bytes, long number) {
            this.number = number;
            this.memory = retained;
            this.start = start;
            this.bytes = bytes;
        }

        public long start() {
            return start;
        }

        public long end() {
            return start + bytes;
        }

        /** Returns a number that no other attachment of the window has had. */
        public long number() {
            return number;
        }

        /** Tells whether a rank on another node may be reading or writing it. Needs no guard. */
        public boolean isPinned() {
            return pins.get() > 0;
        }

        /**
         * Returns the key for a backend's peers, and exposes the memory there on first use. The key is empty if the
         * backend cannot expose the memory, which leaves the peers to reach it by messages.
         */
        public byte[] remoteKey(Transport transport) {
            try {
                return registrations
                        .computeIfAbsent(transport, _ -> transport.register(start, bytes, Transport.Access.READ_WRITE))
                        .remoteKey();
            } catch (OrielException e) {
                System.getLogger("io.oriel")
                        .log(System.Logger.Level.DEBUG, "attached memory is reached by messages", e);
                return new byte[0];
            }
        }

        /** Lets the memory go, once no rank can be using it. */
        public void release() {
            registrations.values().forEach(MemoryRegion::close);
            if (memory != null) {
                memory.close();
            }
        }

        @Override
        public int compareTo(Attachment other) {
            return Long.compare(start, other.start);
        }
    }

    private final NavigableSet<Attachment> attached = new TreeSet<>();

    /** How often each address is attached with no bytes; those overlap nothing. */
    private final Map<Long, Integer> empty = new HashMap<>();

    private final Attachment probe = new Attachment(null, 0, 0, 0);

    /** By number; they may have been removed meanwhile. */
    private final Map<Long, Attachment> pinned = new HashMap<>();

    private long lastNumber;

    /** Takes over the pin, unless it throws. */
    public void add(RetainedSegment retained) {
        long start = retained.segment().address();
        long bytes = retained.segment().byteSize();
        if (bytes == 0) {
            empty.merge(start, 1, Integer::sum);
            return;
        }
        Attachment neighbour = floor(start + bytes - 1);
        if (neighbour != null && neighbour.end() > start) {
            throw new OrielException(
                    ErrorClass.RMA_ATTACH,
                    "the %d bytes at 0x%x overlap the %d bytes attached at 0x%x"
                            .formatted(bytes, start, neighbour.bytes, neighbour.start));
        }
        attached.add(new Attachment(retained, start, bytes, ++lastNumber));
    }

    /** Removes the attachment that starts where a segment does, and returns it for release. */
    public Attachment remove(MemorySegment segment) {
        long start = segment.address();
        Attachment found = floor(start);
        boolean exact = found != null && found.start == start;
        if (empty.containsKey(start) && (segment.byteSize() == 0 || !exact)) {
            empty.computeIfPresent(start, (_, count) -> count == 1 ? null : count - 1);
            return new Attachment(null, start, 0, 0);
        }
        if (found == null || !exact) {
            throw new OrielException(ErrorClass.BASE, "no attached memory starts at 0x%x".formatted(start));
        }
        attached.remove(found);
        return found;
    }

    /** Returns the attachment that holds an address. */
    public @Nullable Attachment find(long address) {
        Attachment found = floor(address);
        return found != null && address < found.end() ? found : null;
    }

    public void pin(Attachment attachment) {
        attachment.pins.incrementAndGet();
        pinned.put(attachment.number, attachment);
    }

    /** Returns false if there was no such lease. */
    public boolean unpin(long number) {
        Attachment attachment = pinned.get(number);
        if (attachment != null && attachment.pins.decrementAndGet() == 0) {
            pinned.remove(number);
        }
        return attachment != null;
    }

    /** Tells whether a range is attached, in one piece or in adjacent ones. */
    public boolean covers(long start, long end) {
        for (long at = start; at < end; ) {
            Attachment found = find(at);
            if (found == null) {
                return false;
            }
            at = found.end();
        }
        return true;
    }

    public void releaseAll() {
        attached.forEach(Attachment::release);
        attached.clear();
    }

    private @Nullable Attachment floor(long address) {
        probe.start = address;
        return attached.floor(probe);
    }
}
