package io.oriel.channel;

import io.oriel.datatype.layout.Wire;

/**
 * What an origin can ask of a target by message, and how that is laid out. Orders travel in batches; each batch that
 * asks for one gets one reply, and both keep their order.
 *
 * <pre>
 * batch   tag (1), reply wanted (1), orders
 * order   kind (1), basic type (1), operation (1), length of layout (2), window (8), body
 *         transfers:  the target's layout in {@link Wire} form, then any data
 *         the rest:   an offset or address (8), two values (8 each)
 * reply   tag (1), then for each order that fetches: SERVED (1) and the data, or REFUSED (1)
 * </pre>
 */
public enum Order {
    PUT(true, false),
    GET(false, true),
    ACCUMULATE(true, false),
    GET_ACCUMULATE(true, true),
    /** A fetching accumulate with NO_OP. */
    READ(false, true),
    /** A short put to an offset, of a length, which needs no layout. The data follows the body. */
    PUT_RUN(true, false),
    /** A short get from an offset, of a length. */
    GET_RUN(false, true),
    /** An accumulate of one scalar at an offset, with the operand's bits. */
    UPDATE(false, false),
    FETCH_AND_UPDATE(false, true),
    /** On the element at an offset: the expected value, then the new one. */
    COMPARE_AND_SWAP(false, true),
    /**
     * Which attachment holds an address? Fetches its start (8), end (8), number (8), length of key (4) and key. If the
     * first value is not 0, it also takes a lease, which a detach waits for.
     */
    FIND_ATTACHMENT(false, true),
    /** On the attachment with a number. */
    END_LEASE(false, false),
    /** On a word of the control block, as are the next three. */
    STORE_WORD(false, false),
    ADD_WORD(false, true),
    SWAP_WORD(false, true),
    EXCHANGE_WORD(false, true);

    static final int BATCH_WANTS_REPLY = 1;
    static final int BATCH_HEADER = 2;
    static final int REPLY_HEADER = 1;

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

    Order(boolean carriesData, boolean fetches) {
        this.carriesData = carriesData;
        this.fetches = fetches;
    }

    public boolean carriesData() {
        return carriesData;
    }

    public boolean fetches() {
        return fetches;
    }
}
