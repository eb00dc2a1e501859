package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.TypedBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A message that has arrived before its receive. It has the data of an eager message, and only the RTS of any other.
 */
final class UnexpectedMessage {
    /** Takes the place of an RTS's id in an eager message. */
    static final long EAGER = 0;

    private static final byte[] NO_KEY = {};

    final MessagePeer sender;
    final long context;
    final int tag;
    final byte collectiveId;
    final long bytes;
    final long stamp;

    long id = EAGER;
    byte[] key = NO_KEY;

    // These fields describe the data behind the key, as the RTS and any READY frames have.
    long offset;
    long stagingCapacity;
    long ready;

    boolean hasSendFailed;

    /** Whether a matched probe has taken the message, so that its sender can no longer cancel it. */
    boolean isClaimed;

    TypedBuffer data = TypedBuffer.EMPTY;

    // The matcher owns these fields.
    long sequence;
    final List<MatchQueues.Node<UnexpectedMessage>> nodes = new ArrayList<>(1);

    UnexpectedMessage(MessagePeer sender, long context, int tag, byte collectiveId, long bytes) {
        this.sender = sender;
        this.context = context;
        this.tag = tag;
        this.collectiveId = collectiveId;
        this.bytes = bytes;
        stamp = sender.stamp;
    }
}
