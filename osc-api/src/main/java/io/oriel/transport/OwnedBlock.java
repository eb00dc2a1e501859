package io.oriel.transport;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A block of memory that Oriel has allocated. Oriel knows when such a block is freed, and can put that off. So a transport
 * may use the block directly even if its arena can be closed at any time, and its registration stays valid until then.
 * Any thread may call this class.
 */
public final class OwnedBlock {
    private static final ConcurrentNavigableMap<Long, OwnedBlock> LIVE = new ConcurrentSkipListMap<>();

    final long address;
    final long bytes;
    private final SharedMemoryAllocator allocator;

    /** Counts the owner and the transfers in flight. */
    private final AtomicInteger users = new AtomicInteger(1);

    private OwnedBlock(SharedMemoryAllocator allocator, long address, long bytes) {
        this.allocator = allocator;
        this.address = address;
        this.bytes = bytes;
    }

    /** Returns the address of a new block, as {@link SharedMemoryAllocator#allocate} does. */
    public static long allocate(SharedMemoryAllocator allocator, long bytes, long alignment) {
        long address = allocator.allocate(bytes, alignment);
        LIVE.put(address, new OwnedBlock(allocator, address, bytes));
        return address;
    }

    /** Frees a block, as soon as no transfer uses it any more. */
    public static void free(long address) {
        Objects.requireNonNull(LIVE.remove(address)).release();
    }

    /** Returns the block that holds all of a range, or null. */
    public static @Nullable OwnedBlock find(long start, long length) {
        Map.Entry<Long, OwnedBlock> floor = LIVE.floorEntry(start);
        return floor != null && start + length <= floor.getKey() + floor.getValue().bytes ? floor.getValue() : null;
    }

    /** Keeps the block from being freed until {@link #release}. It returns false if that is too late. */
    public boolean retain() {
        return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    public void release() {
        if (users.decrementAndGet() == 0) {
            allocator.free(address, bytes);
        }
    }

    boolean isFreed() {
        return users.get() == 0;
    }
}
