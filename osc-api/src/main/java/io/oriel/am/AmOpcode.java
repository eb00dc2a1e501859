package io.oriel.am;

/** The operations that an origin can ask a target to carry out by active message. {@link AmFormat} has their layout. */
public enum AmOpcode {
    // The body of these operations is a layout.

    PUT(true, false),
    GET(false, true),
    ACCUMULATE(true, false),
    GET_ACCUMULATE(true, true),

    /** A get-accumulate with NO_OP, which sends no data. */
    ATOMIC_GET(false, true),

    /** A put that has a status in the reply, because only its target can check its range. */
    CONFIRMED_PUT(true, false),

    /** An accumulate that has a status in the reply, for the same reason. */
    CONFIRMED_ACCUMULATE(true, false),

    // The remaining operations have a fixed body.

    /** A contiguous put. The body has its offset and length, and the data follows. */
    SHORT_PUT(true, false),

    /** A contiguous get. The body has its offset and length. */
    SHORT_GET(false, true),

    /** An accumulate of one scalar. The body has its offset and the operand's bits. */
    ATOMIC(false, false),

    FETCH_ATOMIC(false, true),

    /** The body has the element's offset, the expected value and the new value. */
    COMPARE_AND_SWAP(false, true),

    /**
     * Fetches the {@link RemoteAttachment} that holds an address of a dynamic window. If the first value is not 0, the
     * target also pins the attachment, which makes a detach wait.
     */
    FIND_ATTACHMENT(false, true),

    /** Releases one pin of the attachment whose number is in the body. */
    UNPIN_ATTACHMENT(false, false),

    // These operations work on one field of the target's window state.

    STATE_STORE(false, false),
    STATE_ADD(false, false),
    STATE_FETCH_ADD(false, true),
    STATE_COMPARE_SWAP(false, true),
    STATE_SWAP(false, true),

    // The body of these operations has the origin's rank in the window, and the number of its epoch with the target.
    POST(false, false),
    COMPLETE(false, false),

    // These operations work on a list of blocks. Their body has the number of blocks, their size, and the size of an
    // offset.
    INDEXED_PUT(true, false),
    INDEXED_GET(false, true),
    INDEXED_ACCUMULATE(true, false),
    INDEXED_GET_ACCUMULATE(true, true),
    INDEXED_ATOMIC_GET(false, true),
    /** The data has the new values of all blocks, and then the expected ones. */
    INDEXED_COMPARE_AND_SWAP(true, true);

    private final boolean carriesData;
    private final boolean fetches;

    AmOpcode(boolean carriesData, boolean fetches) {
        this.carriesData = carriesData;
        this.fetches = fetches;
    }

    public boolean carriesData() {
        return carriesData;
    }

    public boolean fetches() {
        return fetches;
    }

    boolean isIndexed() {
        return ordinal() >= INDEXED_PUT.ordinal();
    }

    /** Returns how many bytes of data an operation carries for that many bytes at its target. */
    long dataBytes(long bytes) {
        return this == INDEXED_COMPARE_AND_SWAP ? 2 * bytes : carriesData ? bytes : 0;
    }

    boolean hasLayout() {
        return ordinal() < SHORT_PUT.ordinal();
    }

    /** Tells whether the reply to the operation's batch says what became of the operation. */
    boolean hasStatus() {
        return fetches || this == CONFIRMED_PUT || this == CONFIRMED_ACCUMULATE;
    }
}
