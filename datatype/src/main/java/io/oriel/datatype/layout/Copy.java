package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import java.nio.Buffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Copies bytes between any two kinds of memory, without a bounce buffer and without allocating. Each side is a base and
 * an offset. If the base is null, the offset is an address. Otherwise the base is an unpinned buffer, and the offset
 * counts its bytes, at any alignment.
 *
 * <p>The caller has checked both sides with {@link Buffers#address}. If an unpinned buffer was closed since then, the
 * copy throws BUFFER.
 */
public final class Copy {
    private Copy() {}

    /** Copies one contiguous block. The two ranges may overlap. */
    public static void bytes(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes) {
        if (fromBase == null && toBase == null) {
            raw(from, to, bytes);
        } else {
            unpinned(fromBase, from, toBase, to, bytes);
        }
    }

    private static void raw(long from, long to, long bytes) {
        if (bytes == Long.BYTES) {
            UnsafeMemory.putLong(to, UnsafeMemory.getLong(from));
        } else {
            rawOtherThanLong(from, to, bytes);
        }
    }

    private static void rawOtherThanLong(long from, long to, long bytes) {
        if (bytes == Integer.BYTES) {
            UnsafeMemory.putInt(to, UnsafeMemory.getInt(from));
        } else if (bytes == 2 * Long.BYTES) {
            long second = UnsafeMemory.getLong(from + Long.BYTES);
            UnsafeMemory.putLong(to, UnsafeMemory.getLong(from));
            UnsafeMemory.putLong(to + Long.BYTES, second);
        } else if (bytes == Short.BYTES) {
            UnsafeMemory.putShort(to, UnsafeMemory.getShort(from));
        } else if (bytes == 1) {
            UnsafeMemory.putByte(to, UnsafeMemory.getByte(from));
        } else {
            UnsafeMemory.copy(from, to, bytes);
        }
    }

    private static void unpinned(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes) {
        Object source = unwrap(fromBase);
        Object target = unwrap(toBase);
        try {
            CopyKernel.between(source, target).copyBlock(source, from, target, to, bytes);
        } catch (IllegalStateException | WrongThreadException e) {
            throw inaccessible(e);
        }
    }

    /** Copies the next {@code bytes} of one cursor to another, and advances both cursors. */
    public static void layouts(@Nullable Object fromBase, Cursor from, @Nullable Object toBase, Cursor to, long bytes) {
        Action action = from.copyAction;
        try {
            action.bind(unwrap(fromBase), unwrap(toBase));
            LayoutZipper.walk(from, to, bytes, action);
        } catch (IllegalStateException | WrongThreadException e) {
            throw inaccessible(e);
        } finally {
            action.release();
        }
    }

    /**
     * Copies the blocks with the numbers from {@code first} up to {@code end}, in order. On each side, an array gives the blocks'
     * distances from that side's start. Without an array, the blocks follow each other from the start.
     */
    public static void indexed(
            @Nullable Object fromBase,
            long from,
            long @Nullable [] fromOffsets,
            @Nullable Object toBase,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long blockBytes) {
        if (fromOffsets == null && toOffsets == null) {
            bytes(fromBase, from, toBase, to, (end - first) * blockBytes);
            return;
        }
        Object source = unwrap(fromBase);
        Object target = unwrap(toBase);
        try {
            CopyKernel.between(source, target)
                    .copyIndexed(source, from, fromOffsets, target, to, toOffsets, first, end, blockBytes);
        } catch (IllegalStateException | WrongThreadException e) {
            throw inaccessible(e);
        }
    }

    /** Reads a value of 1, 2, 4 or 8 bytes, sign-extended. */
    public static long load(@Nullable Object base, long offset, int width) {
        return base == null ? UnsafeMemory.getBits(offset, width) : loadUnpinned(unwrap(base), offset, width);
    }

    private static long loadUnpinned(@Nullable Object base, long offset, int width) {
        try {
            return CopyKernel.between(base, null).load(base, offset, width);
        } catch (IllegalStateException | WrongThreadException e) {
            throw inaccessible(e);
        }
    }

    /** Writes the low 1, 2, 4 or 8 bytes of a value. */
    public static void store(@Nullable Object base, long offset, int width, long bits) {
        if (base == null) {
            UnsafeMemory.putBits(offset, width, bits);
        } else {
            storeUnpinned(unwrap(base), offset, width, bits);
        }
    }

    private static void storeUnpinned(@Nullable Object base, long offset, int width, long bits) {
        try {
            CopyKernel.between(null, base).store(base, offset, width, bits);
        } catch (IllegalStateException | WrongThreadException e) {
            throw inaccessible(e);
        }
    }

    private static @Nullable Object unwrap(@Nullable Object base) {
        return base instanceof Buffer buffer ? Buffers.segmentOf(buffer) : base;
    }

    private static OrielException inaccessible(RuntimeException cause) {
        String reason = cause instanceof WrongThreadException
                ? "the buffer belongs to a confined arena of another thread"
                : "the buffer's arena was closed while the operation used it";
        return new OrielException(ErrorClass.BUFFER, reason, cause);
    }

    /** Holds a kernel and its two bases while one pair of layouts is copied. */
    static final class Action implements BlockAction {
        private @Nullable CopyKernel kernel;
        private @Nullable Object fromBase;
        private @Nullable Object toBase;

        private void bind(@Nullable Object fromBase, @Nullable Object toBase) {
            this.kernel = CopyKernel.between(fromBase, toBase);
            this.fromBase = fromBase;
            this.toBase = toBase;
        }

        /** Drops the bases, because an idle cursor must not keep the application's buffers alive. */
        private void release() {
            fromBase = null;
            toBase = null;
        }

        @Override
        public void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
            CopyKernel bound = Objects.requireNonNull(kernel);
            if (blocks == 1) {
                bound.copyBlock(fromBase, from, toBase, to, blockBytes);
            } else {
                bound.copyStrided(fromBase, from, fromStride, toBase, to, toStride, blockBytes, blocks);
            }
        }

        @Override
        public void applyIndexed(
                long from,
                long @Nullable [] fromOffsets,
                long to,
                long @Nullable [] toOffsets,
                int first,
                int end,
                long blockBytes) {
            Objects.requireNonNull(kernel)
                    .copyIndexed(fromBase, from, fromOffsets, toBase, to, toOffsets, first, end, blockBytes);
        }
    }
}
