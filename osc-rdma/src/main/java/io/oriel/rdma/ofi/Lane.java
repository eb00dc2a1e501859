package io.oriel.rdma.ofi;

import io.oriel.memory.UnsafeMemory;

/**
 * A ring in the receiver's memory, into which one sender writes its short messages. A message stands at the end of its
 * slot, so that the turn arrives last.
 *
 * <pre>
 *                   250          254      255    256
 * | ... | message   | stamp      | length | turn |
 * </pre>
 *
 * <p>The sender may use a slot again once a stamp from the receiver has counted its message as taken; until then its
 * messages go the usual way.
 */
final class Lane {
    static final int SLOTS = 8;
    static final int TRAILER_BYTES = 6;
    static final int SLOT_BYTES = 256;
    static final int BYTES = SLOTS * SLOT_BYTES;
    static final int MAX_MESSAGE_BYTES = SLOT_BYTES - TRAILER_BYTES;

    private static final int LENGTH = 4;
    private static final int TURN = 5;

    private Lane() {}

    /** Returns where in a lane the trailer of its n-th message is, counting from 0. */
    static int trailer(int n) {
        return (n & (SLOTS - 1)) * SLOT_BYTES + MAX_MESSAGE_BYTES;
    }

    static void writeTrailer(long trailer, int n, int stamp, int length) {
        UnsafeMemory.putInt(trailer, stamp);
        UnsafeMemory.putByte(trailer + LENGTH, (byte) length);
        UnsafeMemory.putByte(trailer + TURN, turn(n));
    }

    /** Tells whether a trailer is that of the n-th message, all of which has then arrived. */
    static boolean holds(long trailer, int n) {
        return UnsafeMemory.getByte(trailer + TURN) == turn(n);
    }

    static int stamp(long trailer) {
        return UnsafeMemory.getInt(trailer);
    }

    static int length(long trailer) {
        return Math.min(Byte.toUnsignedInt(UnsafeMemory.getByte(trailer + LENGTH)), MAX_MESSAGE_BYTES);
    }

    /** Differs from that of the slot's last message, and at first from 0. */
    private static byte turn(int n) {
        return (byte) (n + 1);
    }
}
