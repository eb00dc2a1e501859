package io.oriel.runtime.message;

import java.util.ArrayList;
import java.util.List;

/** A message that has come: with its data if that was sent eagerly, and otherwise as an offer. */
final class Arrival {
    /** In place of an offer's id. */
    static final long EAGER = 0;

    private static final byte[] NO_KEY = {};

    final Peer sender;
    final long context;
    final int tag;
    final byte label;
    final long bytes;

    long id = EAGER;
    byte[] key = NO_KEY;
    Payload data = Payload.EMPTY;

    // The matcher's.
    long sequence;
    final List<Lines.Place<Arrival>> places = new ArrayList<>(1);

    Arrival(Peer sender, long context, int tag, byte label, long bytes) {
        this.sender = sender;
        this.context = context;
        this.tag = tag;
        this.label = label;
        this.bytes = bytes;
    }
}
