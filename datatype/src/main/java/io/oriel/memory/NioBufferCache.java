package io.oriel.memory;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Caches the constant properties of NIO buffers by identity. The JDK reveals a buffer's address only through a new
 * segment, and escape analysis does not reliably remove that allocation once an application has used several kinds of
 * buffer.
 *
 * <p>The cache keeps no buffer alive. Threads share it without locks, because a lost race only costs another miss.
 */
final class NioBufferCache extends WeakReference<Buffer> {
    private static final int SLOTS = 4096;
    /** A buffer may be in any of this many slots, so that two busy buffers do not keep evicting each other. */
    private static final int WAYS = 4;

    private static final @Nullable NioBufferCache[] CACHE = new NioBufferCache[SLOTS];

    /** The address that {@link Buffers#address} returns. */
    final long address;

    final long byteSize;

    /**
     * The number of bytes that can be read, and written, without a further check. It is -1 if the buffer's scope must
     * be checked.
     */
    final long readable;

    final long writable;
    final boolean readOnly;
    final boolean closeable;
    final boolean confined;

    /**
     * The reference is weak because the segment refers to the buffer's memory. The segment is made again after a
     * collection.
     */
    private volatile WeakReference<MemorySegment> wholeSegment;

    private NioBufferCache(Buffer buffer) {
        super(buffer);
        MemorySegment segment = wrap(buffer);
        address = segment.isNative() && !Buffers.isShared(segment) ? segment.address() : Buffers.UNPINNED;
        byteSize = segment.byteSize();
        readOnly = segment.isReadOnly();
        closeable = Buffers.isCloseable(segment);
        readable = closeable ? -1 : byteSize;
        writable = readOnly ? -1 : readable;
        confined = Buffers.isConfined(segment);
        wholeSegment = new WeakReference<>(segment);
    }

    static NioBufferCache of(Buffer buffer) {
        int home = System.identityHashCode(buffer) & (SLOTS - 1);
        NioBufferCache known = CACHE[home];
        return known != null && known.refersTo(buffer) ? known : search(buffer, home);
    }

    private static NioBufferCache search(Buffer buffer, int home) {
        int vacant = -1;
        for (int way = WAYS - 1; way >= 0; way--) {
            NioBufferCache known = CACHE[home ^ way];
            if (known == null || known.refersTo(null)) {
                vacant = way;
            } else if (known.refersTo(buffer)) {
                return known;
            }
        }
        var added = new NioBufferCache(buffer);
        CACHE[home ^ (vacant >= 0 ? vacant : ThreadLocalRandom.current().nextInt(WAYS))] = added;
        return added;
    }

    /** Returns a segment over the whole buffer that this entry describes. */
    MemorySegment wholeSegment(Buffer buffer) {
        WeakReference<MemorySegment> cached = wholeSegment;
        // The reference is null only for a thread that finds this entry before it sees the constructor's last write.
        MemorySegment segment = cached == null ? null : cached.get();
        if (segment == null) {
            segment = wrap(buffer);
            wholeSegment = new WeakReference<>(segment);
        }
        return segment;
    }

    private static MemorySegment wrap(Buffer buffer) {
        try {
            return MemorySegment.ofBuffer(buffer.duplicate().clear());
        } catch (IllegalArgumentException e) {
            throw new OrielException(
                    ErrorClass.BUFFER,
                    "the buffer has no memory of its own, as when it wraps a String: pass a char[]",
                    e);
        }
    }
}
