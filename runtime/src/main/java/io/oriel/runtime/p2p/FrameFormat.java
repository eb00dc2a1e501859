package io.oriel.runtime.p2p;

import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.transport.Transport;

/**
 * The layout of a <em>frame</em>, which is what the point-to-point protocol sends in one message of a transport. A
 * short message is one {@link #EAGER} frame. Any other message is a rendezvous. It starts with an {@link #RTS} (request
 * to send), and its data stays with the sender until a receive matches it.
 *
 * <pre>
 *          0        1     2           4    8        16    24      32
 * EAGER    handler  kind  collective  tag  context  data
 * RTS      handler  kind  collective  tag  context  id    length  the data's remote key, if it is registered
 * DATA     handler  kind                   id       data
 * CTS      handler  kind                   id       from  to
 * CREDIT   handler  kind                   amount
 * others   handler  kind                   id
 * </pre>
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

    static final int KIND = 1;
    static final int COLLECTIVE_ID = 2;
    static final int TAG = 4;
    static final int ID = 8;
    static final int BODY = 16;
    static final int SECOND_WORD = 24;
    static final int KEY = 32;

    static final int MAX_DATA = Transport.MAX_MESSAGE_BYTES - BODY;

    private FrameFormat() {}

    static MessageBuffer begin(MessageBuffer frame, byte kind, long id) {
        return frame.putByte(0, MessageHandler.HOST_TAG).putByte(KIND, kind).putLong(ID, id);
    }
}
