package io.oriel.rdma.ofi;

/**
 * The word that goes with each message. Both of its counts wrap around.
 *
 * <pre>
 *  31                                          24 23        1      0
 * | messages taken from the receiver's own lane | sequence | farewell |
 * </pre>
 */
final class Stamp {
    private static final int SEQUENCE_MASK = (1 << 23) - 1;
    private static final int TAKEN_SHIFT = 24;

    private Stamp() {}

    static int of(int sequence, int taken, boolean farewell) {
        return taken << TAKEN_SHIFT | (sequence & SEQUENCE_MASK) << 1 | (farewell ? 1 : 0);
    }

    static boolean hasSequence(int stamp, int sequence) {
        return ((stamp >>> 1 ^ sequence) & SEQUENCE_MASK) == 0;
    }

    static int taken(int stamp) {
        return stamp >>> TAKEN_SHIFT;
    }

    /** Tells whether it is of the empty message with which a sender closes. */
    static boolean isFarewell(int stamp) {
        return (stamp & 1) != 0;
    }
}
