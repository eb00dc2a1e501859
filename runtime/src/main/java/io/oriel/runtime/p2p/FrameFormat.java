package io.oriel.runtime.p2p;

import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.transport.Transport;

/**
 * The layout of what travels in one message of a backend. A short message is one {@link #EAGER} frame. Any other starts
 * as an {@link #RTS}, and its data stays with the sender until a receive matches it.
 *
 * <pre>
 *          0        1     2      4    8        16    24      32
 * EAGER    service  kind  label  tag  context  data
 * OFFER    service  kind  label  tag  context  id    length  key of the data, if it is exposed
 * DATA     service  kind              id       data
 * ACCEPT   service  kind              id       from  to
 * CREDIT   service  kind              amount
 * others   service  kind              id
 * </pre>
 */
final class FrameFormat {
    static final byte EAGER = 0;
    static final byte RTS = 1;
    /** The receiver asks for a range of an offer as DATA frames. */
    static final byte CTS = 2;

    static final byte DATA = 3;
    /** The receiver needs nothing more of an offer. */
    static final byte FIN = 4;
    /** The sender cannot supply the rest of an accepted offer. */
    static final byte SEND_FAILED = 5;
    /** The sender wants an offer back, if it is still unmatched. */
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
