package io.oriel.datatype.layout;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Walks two streams in step. */
public final class LayoutZipper {
    /**
     * Not final, so that the JIT cannot see through it. A kernel's loop is then compiled by itself: inlined at the bottom
     * of a deep call, it would hit the depth limit halfway, and make a call for every vector.
     */
    @SuppressWarnings("FieldCanBeFinal")
    private static MethodHandle apply = findApply();

    private LayoutZipper() {}

    /**
     * Hands the next {@code bytes} of both streams to {@code action}, in order and in the largest pieces that have the
     * same shape on both sides, and leaves the cursors after them.
     */
    public static void walk(Cursor from, Cursor to, long bytes, BlockAction action) {
        long left = bytes;
        while (left > 0) {
            long fromLength = from.length();
            long toLength = to.length();
            long block = Math.min(left, Math.min(fromLength, toLength));
            if (block == 0) {
                throw (fromLength == 0 ? from : to).overrun(left);
            }
            // A longer block is cut into adjacent ones, so that it keeps up with a strided piece on the other side.
            long fromBytes = fromLength == block ? block * from.blocks() : fromLength;
            long toBytes = toLength == block ? block * to.blocks() : toLength;
            long available = Math.min(left, Math.min(fromBytes, toBytes));
            long blocks = available == block ? 1 : available / block;
            applyWithoutInlining(
                    action,
                    from.offset(),
                    fromLength == block ? from.stride() : block,
                    to.offset(),
                    toLength == block ? to.stride() : block,
                    block,
                    blocks);
            long moved = block * blocks;
            from.advance(moved);
            to.advance(moved);
            left -= moved;
        }
    }

    /** Calls an action so that the JIT compiles it by itself. */
    public static void applyWithoutInlining(
            BlockAction action, long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
        try {
            apply.invokeExact(action, from, fromStride, to, toStride, blockBytes, blocks);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static MethodHandle findApply() {
        Class<?> word = long.class;
        try {
            return MethodHandles.lookup()
                    .findVirtual(
                            BlockAction.class,
                            "apply",
                            MethodType.methodType(void.class, word, word, word, word, word, word));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("BlockAction has no apply", e);
        }
    }
}
