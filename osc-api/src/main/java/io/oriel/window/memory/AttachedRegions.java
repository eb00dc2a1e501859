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
 * The regions that this rank has attached to a dynamic window. It is used only under the progress lock, so an active
 * message is checked and handled either wholly before a detach or wholly after it.
 */
public final class AttachedRegions {
    /** One attached region. An instance without memory serves as the key of a look-up. */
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

        /** Returns a number that no other region of this rank's window has had. */
        public long number() {
            return number;
        }

        /** Tells whether a remote rank may be reading or writing the region. This method needs no lock. */
        public boolean isPinned() {
            return pins.get() > 0;
        }

        /**
         * Returns the region's key for a transport, and registers the memory with it on first use. The key is empty if
         * the registration fails, and peers then use active messages.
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

        /** Deregisters the memory and returns it to the application. No rank may be using it any more. */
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

    /** For each address, how many empty regions are attached there. Those overlap nothing. */
    private final Map<Long, Integer> empty = new HashMap<>();

    private final Attachment probe = new Attachment(null, 0, 0, 0);

    /** The pinned regions, by number. They may have been detached meanwhile. */
    private final Map<Long, Attachment> pinned = new HashMap<>();

    private long lastNumber;

    /** Attaches a segment, and takes it over unless this method throws. */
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

    /** Removes the region that starts at the same address as a segment. The caller releases the result. */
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

    /** Returns the region that holds an address, or null. */
    public @Nullable Attachment find(long address) {
        Attachment found = floor(address);
        return found != null && address < found.end() ? found : null;
    }

    public void pin(Attachment attachment) {
        attachment.pins.incrementAndGet();
        pinned.put(attachment.number, attachment);
    }

    /** Releases one pin of a region. It returns false if the region was not pinned. */
    public boolean unpin(long number) {
        Attachment attachment = pinned.get(number);
        if (attachment != null && attachment.pins.decrementAndGet() == 0) {
            pinned.remove(number);
        }
        return attachment != null;
    }

    /** Tells whether all of a range is attached, as one region or as adjacent ones. */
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
