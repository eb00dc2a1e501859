package io.oriel.channel;

import io.oriel.backend.Backend;
import io.oriel.backend.Link;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.Wire;
import io.oriel.memory.Raw;
import io.oriel.ops.Op;
import io.oriel.progress.Service;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The message in which a channel gathers {@link Order}s, with room kept for its reply. One thread at a time. */
final class Batch {
    private static final int CAPACITY = Backend.MAX_MESSAGE_BYTES;

    /** More than the wire form of one run takes. */
    private static final int LONGEST_RUN_LAYOUT = 64;

    private final MemorySegment memory = Arena.ofAuto().allocate(CAPACITY, 64);
    private final long start = memory.address();
    private final Wire wire = new Wire();
    private int length = Order.BATCH_HEADER;
    private int replyLength = Order.REPLY_HEADER;

    Batch() {
        Raw.putByte(start, Service.Id.BATCH.tag());
    }

    /**
     * Drafts a transfer of as much of a layout as fits, and returns how many bytes that is: 0 if the batch is full. Any
     * data goes to {@link #data()}. The draft counts only after {@link #commit}.
     */
    int draft(Order order, long window, Basic type, Op op, Cursor layout, long maxBytes) {
        long most = order.fetches() ? Math.min(maxBytes, CAPACITY - replyLength - 1) : maxBytes;
        int room = CAPACITY - length - Order.HEADER;
        if (most < type.span() || room <= 0 || replyLength + statusBytes(0) > CAPACITY) {
            return 0;
        }
        int bytes = (int) wire.write(layout, most, type.span(), body(), room, order.carriesData());
        header(order, window, type, op, wire.written());
        return bytes;
    }

    /** Drafts an order with a fixed body. Returns false if the batch is full. */
    boolean draft(Order order, long window, Basic type, Op op, long where, long first, long second, int fetchedBytes) {
        if (length + Order.HEADER + Order.FIXED_BODY > CAPACITY || replyLength + statusBytes(fetchedBytes) > CAPACITY) {
            return false;
        }
        header(order, window, type, op, Order.FIXED_BODY);
        Raw.putLong(body(), where);
        Raw.putLong(body() + Long.BYTES, first);
        Raw.putLong(body() + 2 * Long.BYTES, second);
        return true;
    }

    /** Tells whether a contiguous transfer of any kind fits whole. */
    boolean hasRoomFor(long bytes) {
        return Math.max(length, replyLength) + Order.HEADER + LONGEST_RUN_LAYOUT + bytes <= CAPACITY;
    }

    long data() {
        return body() + Raw.getShort(start + length + Order.LAYOUT_LENGTH);
    }

    /** Adds the draft, which carries or fetches that many bytes. */
    void commit(Order order, int bytes) {
        length = (int) (data() - start) + (order.carriesData() ? bytes : 0);
        replyLength += order.hasStatus() ? statusBytes(order.fetches() ? bytes : 0) : 0;
    }

    boolean fetches() {
        return replyLength > Order.REPLY_HEADER;
    }

    /** Sends the batch and empties it, unless the link has no room. */
    boolean trySend(Link link, boolean wantsReply, long ticket) {
        Raw.putLong(start + Order.TICKET, ticket);
        Raw.putByte(start + Order.BATCH_WANTS_REPLY, (byte) (wantsReply ? 1 : 0));
        if (!link.trySend(start, length)) {
            return false;
        }
        length = Order.BATCH_HEADER;
        replyLength = Order.REPLY_HEADER;
        return true;
    }

    /** Returns the room that an order's status takes in the reply, whether the target serves or refuses the order. */
    private static int statusBytes(int fetchedBytes) {
        return 1 + Math.max(fetchedBytes, Refusal.BYTES);
    }

    private long body() {
        return start + length + Order.HEADER;
    }

    private void header(Order order, long window, Basic type, Op op, int layoutLength) {
        long at = start + length;
        Raw.putByte(at + Order.KIND, (byte) order.ordinal());
        Raw.putByte(at + Order.TYPE, (byte) type.ordinal());
        Raw.putByte(at + Order.OP, (byte) op.ordinal());
        Raw.putShort(at + Order.LAYOUT_LENGTH, (short) layoutLength);
        Raw.putLong(at + Order.WINDOW, window);
    }
}
