package io.oriel.runtime.p2p;

import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;

/**
 * The layout of a <em>frame</em>, which is what the point-to-point protocol sends in one message of a transport. A
 * short message is one {@link #EAGER} frame. Any other message is a rendezvous. It starts with an {@link #RTS} (request
 * to send), and its data stays with the sender until a receive matches it.
 *
 * <pre>
 *          0        1     2           4    8        16    24      32
 * EAGER    handler  kind  collective  tag  context  data
 * RTS      handler  kind  collective  tag  context  id    length  if the receiver may read the data: see below
 * DATA     handler  kind                   id       data
 * CTS      handler  kind                   id       from  to
 * READY    handler  kind                   id       position
 * CONSUMED handler  kind                   id       position
 * CREDIT   handler  kind                   amount
 * others   handler  kind                   id
 * </pre>
 *
 * <p>The rest of an RTS is the data's offset in its region (8), the capacity of its {@link Staging} or 0 (8), the number of bytes that are
 * ready (8), and the region's remote key.
 */
final class FrameFormat {
    static final byte EAGER = 0;
    static final byte RTS = 1;
    /** Clear to send. The receiver asks for a range of a rendezvous message as DATA frames. */
    static final byte CTS = 2;

    static final byte DATA = 3;
    /** The receiver needs no more data of a rendezvous message. */
    static final byte FIN = 4;
    /** The sender cannot supply the rest of a rendezvous message that has been matched. */
    static final byte SEND_FAILED = 5;
    /** The sender withdraws an RTS, unless it has been matched. */
    static final byte CANCEL = 6;

    static final byte CANCELLED = 7;
    /** The receiver has room for more EAGER frames. */
    static final byte CREDIT = 8;

    /** The sender has staged a message up to a position. */
    static final byte READY = 9;

    /** The receiver has read a staged message up to a position, which makes room for more. */
    static final byte CONSUMED = 10;

    /** The id is the stamp of the next message, which a {@link MessageListener} has given it. */
    static final byte STAMP = 11;

    static final int KIND = 1;
    static final int COLLECTIVE_ID = 2;
    static final int TAG = 4;
    static final int ID = 8;
    static final int BODY = 16;
    static final int SECOND_WORD = 24;
    static final int CONTROL_BYTES = 32;
    static final int OFFSET = 32;
    static final int CAPACITY = 40;
    static final int READY_BYTES = 48;
    static final int KEY = 56;

    private FrameFormat() {}

    static MessageBuffer begin(MessageBuffer frame, byte kind, long id) {
        return frame.putByte(0, MessageHandler.HOST_TAG).putByte(KIND, kind).putLong(ID, id);
    }
}
