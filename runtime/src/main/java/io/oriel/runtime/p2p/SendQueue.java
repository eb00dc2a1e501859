package io.oriel.runtime.p2p;

import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Endpoint;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/**
 * What has yet to go to one process, in order. An item becomes a frame only when its turn comes, so a backlog holds no
 * copies: at most one frame is made and still unsent. Used under the progress guard only.
 */
final class SendQueue {
    /** Something that has frames to send. */
    interface Item {
        /** Writes the next frame and returns its length, or 0 if there is none after all. */
        int compose(long frame);

        /** Tells whether another frame follows, for which the item goes to the back of the queue. */
        boolean hasMore();

        /** Tells whether a thread waits for the item's effect, and so drives progress and wakes the peer itself. */
        boolean isAttended();

        void fail(OrielException failure);
    }

    /** A frame that steers a transfer. */
    record Note(byte kind, long subject, long from, long to, boolean isAttended) implements Item {
        /** A note that the peer's program will come polling for. */
        Note(byte kind, long subject) {
            this(kind, subject, 0, 0, true);
        }

        @Override
        public int compose(long frame) {
            FrameFormat.begin(frame, kind, subject);
            UnsafeMemory.putLong(frame + FrameFormat.BODY, from);
            UnsafeMemory.putLong(frame + FrameFormat.SECOND_WORD, to);
            return FrameFormat.KEY;
        }

        @Override
        public boolean hasMore() {
            return false;
        }

        @Override
        public void fail(OrielException failure) {}
    }

    /** Bounds one flush, so that a long message does not keep the other services waiting. */
    private static final int FRAMES_A_FLUSH = 64;

    private final PointToPointEngine p2p;
    private final int worldRank;
    private final Endpoint endpoint;
    private final ArrayDeque<Item> items = new ArrayDeque<>();

    /** Borrowed for as long as a frame is unsent, so that an idle peer costs no buffer. */
    private MemorySegment frame = MemorySegment.NULL;

    /** The length of the frame that found no room; 0 if there is none. */
    private int held;

    private boolean wakeAfterFrame;
    private boolean listed;

    SendQueue(PointToPointEngine p2p, int worldRank) {
        this.p2p = p2p;
        this.worldRank = worldRank;
        this.endpoint = p2p.progress.endpoints().get(worldRank);
    }

    /** Sends an item's frames: now as far as there is room, and the rest as progress is driven. */
    void add(Item item) {
        items.add(item);
        flush();
        if (!isEmpty() && !item.isAttended()) {
            p2p.rouse();
        }
    }

    /** Sends some frames, and returns how many. */
    int flush() {
        int sent = 0;
        boolean wake = false;
        boolean stuck = false;
        while (sent < FRAMES_A_FLUSH && !isEmpty()) {
            boolean fresh = held == 0;
            if (fresh && !composeNext()) {
                continue;
            }
            if (!endpoint.trySend(frame.address(), held)) {
                wake = true;
                stuck = fresh;
                break;
            }
            releaseFrame();
            wake |= wakeAfterFrame;
            sent++;
        }
        if (wake) {
            endpoint.wakePeer();
        }
        if (!listed && !isEmpty()) {
            listed = true;
            p2p.defer(this);
        }
        if (stuck) {
            // The frame's operation counts as complete, so its thread may not poll again.
            p2p.rouse();
        }
        return sent;
    }

    private boolean composeNext() {
        Item item = items.remove();
        frame = p2p.borrowFrame();
        held = item.compose(frame.address());
        if (item.hasMore()) {
            items.add(item);
        }
        byte kind = UnsafeMemory.getByte(frame.address() + FrameFormat.KIND);
        wakeAfterFrame = !item.isAttended() && kind != FrameFormat.EAGER && kind != FrameFormat.DATA;
        if (held == 0) {
            releaseFrame();
        }
        return held > 0;
    }

    private void releaseFrame() {
        p2p.returnFrame(frame);
        frame = MemorySegment.NULL;
        held = 0;
    }

    /** Tells whether the backlog is gone, in which case the caller forgets this outbox until it is deferred again. */
    boolean unlist() {
        listed = !isEmpty();
        return !listed;
    }

    boolean isGone() {
        return p2p.progress.endpoints().hasEnded(worldRank);
    }

    void drop(OrielException failure) {
        if (held > 0) {
            releaseFrame();
        }
        while (!items.isEmpty()) {
            items.remove().fail(failure);
        }
    }

    private boolean isEmpty() {
        return held == 0 && items.isEmpty();
    }
}
