package io.oriel.datatype.layout;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Walks two cursors in step. */
public final class LayoutZipper {
    /**
     * This handle is not final, so that the JIT cannot inline through it, and compiles a kernel's loop separately.
     * Inlined at the bottom of a deep call chain, the loop would reach the JIT's depth limit, and make a call for every
     * vector.
     */
    @SuppressWarnings("FieldCanBeFinal")
    private static MethodHandle apply = findApply();

    private LayoutZipper() {}

    /**
     * Passes the next {@code bytes} of both cursors to {@code action}, and advances the cursors. The action gets them
     * in order, in the largest segments that have the same shape on both sides.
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
            // A longer block is cut into adjacent blocks, so that it matches a strided segment on the other side.
            long fromBytes = fromLength == block ? block * Math.max(from.blocks(), from.indexedBlocks()) : fromLength;
            long toBytes = toLength == block ? block * Math.max(to.blocks(), to.indexedBlocks()) : toLength;
            long available = Math.min(left, Math.min(fromBytes, toBytes));
            long blocks = available == block ? 1 : available / block;
            boolean fromIsIndexed = fromLength == block && from.indexedBlocks() > 0;
            boolean toIsIndexed = toLength == block && to.indexedBlocks() > 0;
            long fromStride = fromLength == block ? from.stride() : block;
            long toStride = toLength == block ? to.stride() : block;
            if (blocks == 1 || !(fromIsIndexed || toIsIndexed)) {
                applyWithoutInlining(action, from.offset(), fromStride, to.offset(), toStride, block, blocks);
            } else if (fromStride == block
                    && toStride == block
                    && (fromIsIndexed != toIsIndexed || from.index() == to.index())) {
                int first = fromIsIndexed ? from.index() : to.index();
                action.applyIndexed(
                        fromIsIndexed ? from.listStart() : from.offset(),
                        fromIsIndexed ? from.list() : null,
                        toIsIndexed ? to.listStart() : to.offset(),
                        toIsIndexed ? to.list() : null,
                        first,
                        first + (int) blocks,
                        block);
            } else {
                blocks = Math.min(blocks, Cursor.SCRATCH_BLOCKS);
                action.applyIndexed(
                        0,
                        from.offsets((int) blocks, block),
                        0,
                        to.offsets((int) blocks, block),
                        0,
                        (int) blocks,
                        block);
            }
            long moved = block * blocks;
            from.advance(moved);
            to.advance(moved);
            left -= moved;
        }
    }

    /** Calls an action in such a way that the JIT does not inline it. */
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
