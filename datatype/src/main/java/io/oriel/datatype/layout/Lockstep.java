package io.oriel.datatype.layout;

/** Walks two streams in step. */
public final class Lockstep {
    private Lockstep() {}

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
            action.apply(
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
}
