package io.oriel.memory;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how far an NIO buffer lies inside the buffer that it is a view of. A datatype with a negative bound may then reach the bytes before the view.
 * The JDK does not reveal that distance. This class keeps no buffer alive, and any thread may call it.
 */
public final class BufferViews {
    private static final Map<Key, Long> BYTES_BEFORE = new ConcurrentHashMap<>();
    private static final ReferenceQueue<Buffer> COLLECTED = new ReferenceQueue<>();

    /** Compares buffers by identity, where their own methods would compare their contents. */
    private static final class Key extends WeakReference<Buffer> {
        private final int hash;

        Key(Buffer view, @Nullable ReferenceQueue<Buffer> queue) {
            super(view, queue);
            hash = System.identityHashCode(view);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return this == other || (other instanceof Key key && !refersTo(null) && key.refersTo(get()));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    private BufferViews() {}

    /** Notes that a view begins some bytes into another buffer, and returns the view. */
    public static <T extends Buffer> T register(T view, Buffer whole, long offsetBytes) {
        for (Reference<?> collected; (collected = COLLECTED.poll()) != null; ) {
            BYTES_BEFORE.remove((Key) collected);
        }
        long before = bytesBefore(whole) + offsetBytes;
        if (before > 0) {
            BYTES_BEFORE.put(new Key(view, COLLECTED), before);
        }
        return view;
    }

    static long bytesBefore(Buffer view) {
        return BYTES_BEFORE.getOrDefault(new Key(view, null), 0L);
    }
}
