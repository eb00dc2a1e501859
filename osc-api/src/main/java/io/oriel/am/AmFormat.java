package io.oriel.am;

import io.oriel.datatype.layout.LayoutEncoder;

/**
 * The wire format of active messages. Operations travel in batches. A batch that asks for a reply gets exactly one, and
 * both batches and replies keep their order. The numbers below are sizes in bytes.
 *
 * <pre>
 * batch      tag (1), whether a reply is wanted (1), sequence number (8), operations
 * operation  opcode (1), predefined type (1), Op (1), length of the body (2), window id (8), body, any data
 * body       either the target's layout as {@link LayoutEncoder} writes it,
 *            or a fixed body: an offset or address (8) and two values (8 each)
 * data       in an indexed operation, the blocks' offsets (4 or 8 each) come first
 * reply      tag (1), OK (1), sequence number (8), then for each operation that has a status
 *            either OK (1) and any fetched data, or REFUSED (1) and a {@link RangeError}
 * </pre>
 *
 * <p>A batch's sequence number is that of the first reply that covers it. A target that cannot parse a batch always
 * replies, with REFUSED in the reply's header and the reason in UTF-8 after it.
 */
final class AmFormat {
    // The header of a batch or a reply.
    static final int WANTS_REPLY = 1;
    static final int REPLY_STATUS = 1;
    static final int SEQUENCE = 2;
    static final int HEADER_BYTES = 10;

    // An operation.
    static final int OPCODE = 0;
    static final int TYPE = 1;
    static final int OP = 2;
    static final int BODY_LENGTH = 3;
    static final int WINDOW = 5;
    static final int BODY = 13;

    // A fixed body.
    static final int FIRST_VALUE = 8;
    static final int SECOND_VALUE = 16;
    static final int FIXED_BODY_BYTES = 24;

    static final byte OK = 0;
    static final byte REFUSED = 1;

    private AmFormat() {}
}
