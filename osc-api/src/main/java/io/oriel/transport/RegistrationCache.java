package io.oriel.transport;

import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reuses the registrations of the application's buffers for as long as that is safe. A registration pins pages, so it is
 * wrong once its address has been freed and allocated again. The libraries' own caches intercept {@code munmap} to learn of
 * that. This one instead ties each entry to the <em>owner</em> of the memory, which is an {@link OwnedBlock} or the buffer
 * object itself. A caller that presents the same live owner has the same pages. An arena would not do as the owner, because
 * {@code reinterpret} attaches any address to it. Any thread may call it.
 */
public final class RegistrationCache {
    private static final int MAX_ENTRIES = 256;

    /** An application's buffer is registered in aligned pieces of this size, so that neighbouring transfers share one. */
    private static final long PIECE_BYTES = 4 << 20;

    /** An unused entry is evicted after this many ticks, because it may be pinning memory that has been freed. */
    private static final int IDLE_TICKS = 20;

    /** The scope of segments that are made from raw addresses. It says nothing about when their memory is freed. */
    private static final MemorySegment.Scope GLOBAL = Arena.global().scope();

    /** Registers a range of memory, or throws an {@link OrielException}. */
    public interface Registrar {
        MemoryRegion register(long address, long bytes, Transport.Access access);
    }

    /** One registered range. The cache's monitor protects it. */
    public final class Entry {
        private final @Nullable OwnedBlock block;
        private final WeakReference<@Nullable Object> owner;
        private final long start;
        private final long end;
        private final Transport.Access access;

        /** This is null if the registration has failed, which is not tried again until the entry is evicted. */
        private final @Nullable MemoryRegion region;

        /** Counts the transfers in flight, and the cache itself while it holds the entry. */
        private int users = 1;

        /** How often the transfers in flight have retained the block. */
        private int blockUsers;

        private int idleTicks;

        private Entry(
                @Nullable OwnedBlock block, @Nullable Object owner, long start, long end, Transport.Access access) {
            this.block = block;
            this.owner = new WeakReference<>(owner);
            this.start = start;
            this.end = end;
            this.access = access;
            region = tryRegister(start, end - start, access);
        }

        public MemoryRegion region() {
            return Objects.requireNonNull(region);
        }

        /** Returns the address at which the region starts. */
        public long start() {
            return start;
        }

        /** Ends the use that {@link #acquire} began. */
        public void release() {
            synchronized (RegistrationCache.this) {
                if (block != null && blockUsers > 0) {
                    blockUsers--;
                    block.release();
                }
                drop();
            }
        }

        private void drop() {
            synchronized (RegistrationCache.this) {
                if (--users == 0 && region != null) {
                    region.close();
                }
            }
        }

        /** Tells whether the entry still stands for the caller's pages, and retains its block if it has one. */
        private boolean retainFor(@Nullable Object caller) {
            return block != null ? block.retain() : (caller != null && owner.refersTo(caller));
        }

        private boolean covers(long address, long bytes, Transport.Access wanted) {
            return address >= start && address + bytes <= end && (access == wanted || wanted == Transport.Access.READ);
        }
    }

    private final Registrar registrar;
    private final boolean reuses;

    /** The entries, with the one that was used last at the end. */
    private final List<Entry> entries = new ArrayList<>();

    /** @param reuses false if a registration of the application's own memory is to end with its transfer */
    public RegistrationCache(Registrar registrar, boolean reuses) {
        this.registrar = registrar;
        this.reuses = reuses;
    }

    /** Returns the address for an offset of a buffer's cursor, or 0 if the buffer is on the Java heap. */
    public static long addressOf(TypedBuffer buffer, long offset) {
        if (buffer.isPinned()) {
            return offset;
        }
        MemorySegment segment = nativeSegment(buffer.buffer());
        return segment == null ? 0 : segment.address() + offset;
    }

    /** Tells whether the arena of an unpinned buffer has been closed. */
    public static boolean isClosed(TypedBuffer buffer) {
        MemorySegment segment = buffer.isPinned() ? null : nativeSegment(buffer.buffer());
        return segment != null && !segment.scope().isAlive();
    }

    /**
     * Returns a registration for some bytes of a native buffer, whose memory stays in place until the entry is released.
     * It returns null if the registration fails, or if another thread could free the memory meanwhile.
     *
     * @param evenOnce whether to register memory whose registration cannot be reused
     */
    public synchronized @Nullable Entry acquire(
            TypedBuffer buffer, long address, long bytes, Transport.Access access, boolean evenOnce) {
        Object owner = buffer.isPinned() && reuses ? ownerOf(buffer.buffer()) : null;
        Entry entry = find(owner, address, bytes, access);
        if (entry == null) {
            entry = create(buffer, owner, address, bytes, access, evenOnce);
        }
        if (entry != null && entry.block != null) {
            entry.blockUsers++;
        }
        // If the arena is still open, the block that has just been retained is the buffer's, and not a later one.
        if (entry != null && (entry.region == null || isClosed(buffer))) {
            entry.release();
            return null;
        }
        return entry;
    }

    /** Lets the blocks be freed that transfers which will never end have retained. */
    synchronized void releaseBlocks() {
        for (Entry entry : entries) {
            for (; entry.block != null && entry.blockUsers > 0; entry.blockUsers--) {
                entry.block.release();
            }
        }
    }

    /** Evicts the entries whose memory is freed or has not been used lately. It is called about ten times a second. */
    public synchronized void tick() {
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            OwnedBlock block = entry.region == null ? null : entry.block;
            if (block != null ? block.isFreed() : ++entry.idleTicks > IDLE_TICKS) {
                entries.remove(i).drop();
            }
        }
    }

    private @Nullable Entry find(@Nullable Object owner, long address, long bytes, Transport.Access access) {
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            if (entry.covers(address, bytes, access) && entry.retainFor(owner)) {
                entries.add(entries.remove(i));
                entry.idleTicks = entry.region == null ? entry.idleTicks : 0;
                entry.users++;
                return entry;
            }
        }
        return null;
    }

    private @Nullable Entry create(
            TypedBuffer buffer,
            @Nullable Object owner,
            long address,
            long bytes,
            Transport.Access access,
            boolean evenOnce) {
        OwnedBlock block = OwnedBlock.find(address, bytes);
        if (block != null && block.retain()) {
            return keep(new Entry(block, null, block.address, block.address + block.bytes, access));
        }
        if (owner != null) {
            MemorySegment whole = Objects.requireNonNull(nativeSegment(buffer.buffer()));
            long start = Math.max(whole.address(), address & -PIECE_BYTES);
            long end = Math.min(whole.address() + whole.byteSize(), (address + bytes + PIECE_BYTES - 1) & -PIECE_BYTES);
            // Data may lie before a view of a larger buffer.
            return keep(new Entry(null, owner, Math.min(start, address), Math.max(end, address + bytes), access));
        }
        return evenOnce && buffer.isPinned() ? new Entry(null, null, address, address + bytes, access) : null;
    }

    private Entry keep(Entry entry) {
        if (entries.size() == MAX_ENTRIES) {
            entries.removeFirst().drop();
        }
        entries.add(entry);
        entry.users++;
        return entry;
    }

    private @Nullable MemoryRegion tryRegister(long address, long bytes, Transport.Access access) {
        try {
            return registrar.register(address, bytes, access);
        } catch (OrielException e) {
            System.getLogger("io.oriel").log(System.Logger.Level.DEBUG, "a buffer's data is copied instead", e);
            return null;
        }
    }

    private static @Nullable Object ownerOf(@Nullable Object buffer) {
        return buffer instanceof MemorySegment segment && segment.scope().equals(GLOBAL) ? null : buffer;
    }

    private static @Nullable MemorySegment nativeSegment(@Nullable Object buffer) {
        if (buffer instanceof Buffer nio) {
            return nio.isDirect() ? Buffers.segmentOf(nio) : null;
        }
        return buffer instanceof MemorySegment segment && segment.isNative() ? segment : null;
    }
}
