package io.oriel.memory;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * Checks the objects that an application passes as buffers. A buffer is a {@link MemorySegment}, a primitive array, or
 * a {@link Buffer} from element 0 to its capacity, whatever its position, limit and byte order. Anything else, or null,
 * is a BUFFER error.
 */
public final class Buffers {
    /** Takes the place of the address for an <em>unpinned</em> buffer, which must be accessed through its object. */
    public static final long UNPINNED = 0;

    // The JDK reveals what kind of arena a segment has only through the class of its scope.
    private static final Class<?> SHARED_SCOPE = Arena.ofShared().scope().getClass();
    private static final Class<?> CONFINED_SCOPE = Arena.ofConfined().scope().getClass();
    /** A cast to this class makes the JIT bind calls directly, even after it has seen heap segments. */
    private static final Class<? extends MemorySegment> NATIVE_SEGMENT = MemorySegment.NULL.getClass();

    private Buffers() {}

    /**
     * Checks that this thread may now access the bytes from {@code low} up to {@code high}. The caller keeps the buffer
     * reachable for as long as it uses the result.
     *
     * @return the address of byte 0. It is {@link #UNPINNED} for heap memory, which moves, and for a shared arena,
     *     which another thread may close at any time.
     */
    public static long address(@Nullable Object buffer, long low, long high, boolean write) {
        if (buffer instanceof Buffer nio) {
            NioBufferCache known = NioBufferCache.of(nio);
            if ((low | high | (high - low) | ((write ? known.writable : known.readable) - high)) >= 0) {
                return known.address;
            }
            return nioAddress(nio, low, high, write);
        }
        return NATIVE_SEGMENT.isInstance(buffer)
                ? nativeAddress(NATIVE_SEGMENT.cast(buffer), low, high, write)
                : heapAddress(buffer, low, high, write);
    }

    private static long nioAddress(Buffer buffer, long low, long high, boolean write) {
        NioBufferCache known = NioBufferCache.of(buffer);
        if (low < 0
                && high >= low
                && low >= -BufferViews.bytesBefore(buffer)
                && (known.address != UNPINNED
                        || known.wholeSegment(buffer).heapBase().isPresent())) {
            checkAccess(known.byteSize, known.readOnly, 0, Math.max(0, high), write);
        } else {
            checkAccess(known.byteSize, known.readOnly, low, high, write);
        }
        if (known.closeable) {
            checkScope(known.wholeSegment(buffer));
        }
        return known.address;
    }

    private static long nativeAddress(MemorySegment segment, long low, long high, boolean write) {
        checkAccess(segment.byteSize(), segment.isReadOnly(), low, high, write);
        checkScope(segment);
        return isShared(segment) ? UNPINNED : segment.address();
    }

    private static long heapAddress(@Nullable Object buffer, long low, long high, boolean write) {
        checkAccess(
                byteSize(buffer), buffer instanceof MemorySegment segment && segment.isReadOnly(), low, high, write);
        return UNPINNED;
    }

    private static void checkAccess(long byteSize, boolean readOnly, long low, long high, boolean write) {
        if (low < 0 || high < low || high > byteSize) {
            throw outOfBounds(byteSize, low, high);
        }
        if (write && readOnly) {
            throw bufferError("the buffer is read-only, but the call writes to it");
        }
    }

    private static void checkScope(MemorySegment segment) {
        if (!segment.scope().isAlive()) {
            throw bufferError("the buffer's arena is closed");
        }
        if (!segment.isAccessibleBy(Thread.currentThread())) {
            throw bufferError("the buffer belongs to a confined arena of another thread");
        }
    }

    /** Returns the size of a buffer in bytes. */
    public static long byteSize(@Nullable Object buffer) {
        // A pattern switch would be a call through a method handle, and slow to link.
        if (buffer instanceof long[] array) {
            return (long) array.length * Long.BYTES;
        } else if (buffer instanceof double[] array) {
            return (long) array.length * Double.BYTES;
        } else if (buffer instanceof int[] array) {
            return (long) array.length * Integer.BYTES;
        } else if (buffer instanceof byte[] array) {
            return array.length;
        } else if (buffer instanceof float[] array) {
            return (long) array.length * Float.BYTES;
        } else if (buffer instanceof short[] array) {
            return (long) array.length * Short.BYTES;
        } else if (buffer instanceof char[] array) {
            return (long) array.length * Character.BYTES;
        } else if (buffer instanceof boolean[] array) {
            return array.length;
        } else if (buffer instanceof Buffer nio) {
            return NioBufferCache.of(nio).byteSize;
        } else if (buffer instanceof MemorySegment segment) {
            return segment.byteSize();
        }
        throw unsupported(buffer);
    }

    /** Tells whether a buffer belongs to a confined arena, so that only its owner thread may touch it. */
    public static boolean isConfined(Object buffer) {
        if (buffer instanceof Buffer nio) {
            return NioBufferCache.of(nio).confined;
        }
        return buffer instanceof MemorySegment segment && segment.scope().getClass() == CONFINED_SCOPE;
    }

    /** Tells whether a segment belongs to a shared or confined arena, which can free it even while it is reachable. */
    public static boolean isCloseable(MemorySegment segment) {
        return isShared(segment) || isConfined(segment);
    }

    static boolean isShared(MemorySegment segment) {
        return segment.scope().getClass() == SHARED_SCOPE;
    }

    /** Returns a segment over a buffer's whole capacity. The segment keeps the buffer's memory reachable. */
    public static MemorySegment segmentOf(Buffer buffer) {
        return NioBufferCache.of(buffer).wholeSegment(buffer);
    }

    private static OrielException outOfBounds(long byteSize, long low, long high) {
        return bufferError("the call needs bytes " + low + " up to " + high + " of a buffer that has " + byteSize);
    }

    /** Returns the error for an object that is no buffer. */
    public static OrielException unsupported(@Nullable Object buffer) {
        String found = buffer == null ? "null" : "a " + buffer.getClass().getTypeName();
        return bufferError("the buffer is " + found + ", not a MemorySegment, a primitive array or a java.nio.Buffer");
    }

    private static OrielException bufferError(String reason) {
        return new OrielException(ErrorClass.BUFFER, reason);
    }
}
