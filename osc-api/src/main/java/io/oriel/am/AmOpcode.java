package io.oriel.am;

import io.oriel.datatype.layout.LayoutEncoder;

/**
 * What an origin can ask of a target by message, and how that is laid out. Orders travel in batches; each batch that
 * asks for one gets one reply, and both keep their order.
 *
 * <pre>
 * batch   tag (1), reply wanted (1), ticket (8), orders
 * order   kind (1), basic type (1), operation (1), length of layout (2), window (8), body
 *         transfers:  the target's layout in {@link LayoutEncoder} form, then any data
 *         the rest:   an offset or address (8), two values (8 each)
 * reply   tag (1), SERVED (1), ticket (8), then for each order that has a status: SERVED (1) and any data,
 *         or REFUSED (1) and a {@link RangeError}
 * </pre>
 *
 * <p>A batch's ticket is the number of the first reply that covers it. A target that cannot make sense of a batch always
 * replies, with REFUSED in the header and the reason in UTF-8.
 */
public enum AmOpcode {
    PUT(true, false),
    GET(false, true),
    ACCUMULATE(true, false),
    GET_ACCUMULATE(true, true),
    /** A fetching accumulate with NO_OP. */
    ATOMIC_GET(false, true),
    /** A put whose status is in the reply, so that its request learns whether the target refused it. */
    CONFIRMED_PUT(true, false),
    /** The same for an accumulate. */
    CONFIRMED_ACCUMULATE(true, false),
    /** A short put to an offset, of a length, which needs no layout. The data follows the body. */
    SHORT_PUT(true, false),
    /** A short get from an offset, of a length. */
    SHORT_GET(false, true),
    /** An accumulate of one scalar at an offset, with the operand's bits. */
    ATOMIC(false, false),
    FETCH_ATOMIC(false, true),
    /** On the element at an offset: the expected value, then the new one. */
    COMPARE_AND_SWAP(false, true),
    /**
     * Which attachment holds an address? Fetches its start (8), end (8), number (8), length of key (4) and key; the
     * end is 0 if none does. If the first value is not 0, it also takes a lease, which a detach waits for.
     */
    FIND_ATTACHMENT(false, true),
    /** On the attachment with a number. */
    UNPIN_ATTACHMENT(false, false),
    /** On a word of the control block, as are the next three. */
    STATE_STORE(false, false),
    STATE_FETCH_ADD(false, true),
    STATE_COMPARE_SWAP(false, true),
    STATE_SWAP(false, true);

    static final int BATCH_WANTS_REPLY = 1;
    static final int REPLY_STATUS = 1;
    static final int TICKET = 2;
    static final int BATCH_HEADER = 10;
    static final int REPLY_HEADER = 10;

    static final int KIND = 0;
    static final int TYPE = 1;
    static final int OP = 2;
    static final int LAYOUT_LENGTH = 3;
    static final int WINDOW = 5;
    static final int HEADER = 13;
    static final int FIXED_BODY = 3 * Long.BYTES;

    static final byte SERVED = 0;
    static final byte REFUSED = 1;

    static final int ATTACHMENT_END = 8;
    static final int ATTACHMENT_NUMBER = 16;
    static final int ATTACHMENT_KEY_LENGTH = 24;
    static final int ATTACHMENT_KEY = 28;
    static final int ATTACHMENT_BYTES = 1024;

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

    /** Tells whether the reply to the order's batch says what became of the order. */
    boolean hasStatus() {
        return fetches || this == CONFIRMED_PUT || this == CONFIRMED_ACCUMULATE;
    }
}
