package io.oriel.runtime.p2p;

import io.oriel.progress.MessageBuffer;
import io.oriel.progress.PendingSend;

/**
 * A frame without data that steers a rendezvous or returns credit. {@link FrameFormat} lists the kinds.
 *
 * @param wakesPeer whether the peer has to be woken, because its application may not be polling for the frame
 */
record ControlFrame(byte kind, long id, long from, long to, boolean wakesPeer) implements PendingSend {
    /** Creates a frame for which the peer's application will poll. */
    ControlFrame(byte kind, long id) {
        this(kind, id, 0, 0, false);
    }

    @Override
    public int pack(MessageBuffer frame) {
        FrameFormat.begin(frame, kind, id).putLong(FrameFormat.BODY, from).putLong(FrameFormat.SECOND_WORD, to);
        return FrameFormat.CONTROL_BYTES;
    }
}
