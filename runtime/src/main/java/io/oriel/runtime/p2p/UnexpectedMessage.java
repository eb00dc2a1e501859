package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.TypedBuffer;
import java.util.ArrayList;
import java.util.List;

/** A message that has come: with its data if that was sent eagerly, and otherwise as an offer. */
final class UnexpectedMessage {
    /** In place of an offer's id. */
    static final long EAGER = 0;

    private static final byte[] NO_KEY = {};

    final MessagePeer sender;
    final long context;
    final int tag;
    final byte collectiveId;
    final long bytes;

    long id = EAGER;
    byte[] key = NO_KEY;
    TypedBuffer data = TypedBuffer.EMPTY;

    // The matcher's.
    long sequence;
    final List<MatchQueues.Node<UnexpectedMessage>> nodes = new ArrayList<>(1);

    UnexpectedMessage(MessagePeer sender, long context, int tag, byte collectiveId, long bytes) {
        this.sender = sender;
        this.context = context;
        this.tag = tag;
        this.collectiveId = collectiveId;
        this.bytes = bytes;
    }
}
