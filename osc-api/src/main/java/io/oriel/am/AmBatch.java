package io.oriel.am;

import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.LayoutEncoder;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.progress.MessageHandler;
import io.oriel.transport.Endpoint;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The message in which a channel gathers {@link AmOpcode}s, with room kept for its reply. One thread at a time. */
final class AmBatch {
    private static final int CAPACITY = Transport.MAX_MESSAGE_BYTES;

    /** More than the wire form of one run takes. */
    private static final int LONGEST_RUN_LAYOUT = 64;

    private final MemorySegment memory = Arena.ofAuto().allocate(CAPACITY, 64);
    private final long start = memory.address();
    private final LayoutEncoder wire = new LayoutEncoder();
    private int length = AmOpcode.BATCH_HEADER;
    private int replyLength = AmOpcode.REPLY_HEADER;

    AmBatch() {
        UnsafeMemory.putByte(start, MessageHandler.Id.BATCH.tag());
    }

    /**
     * Drafts a transfer of as much of a layout as fits, and returns how many bytes that is: 0 if the batch is full. Any
     * data goes to {@link #data()}. The draft counts only after {@link #commit}.
     */
    int draft(AmOpcode opcode, long window, PredefinedType type, Op op, Cursor layout, long maxBytes) {
        long most = opcode.fetches() ? Math.min(maxBytes, CAPACITY - replyLength - 1) : maxBytes;
        int room = CAPACITY - length - AmOpcode.HEADER;
        if (most < type.trueExtent() || room <= 0 || replyLength + statusBytes(0) > CAPACITY) {
            return 0;
        }
        int bytes = (int) wire.write(layout, most, type.trueExtent(), body(), room, opcode.carriesData());
        header(opcode, window, type, op, wire.written());
        return bytes;
    }

    /** Drafts an order with a fixed body. Returns false if the batch is full. */
    boolean draft(
            AmOpcode opcode,
            long window,
            PredefinedType type,
            Op op,
            long where,
            long first,
            long second,
            int fetchedBytes) {
        if (length + AmOpcode.HEADER + AmOpcode.FIXED_BODY > CAPACITY
                || replyLength + statusBytes(fetchedBytes) > CAPACITY) {
            return false;
        }
        header(opcode, window, type, op, AmOpcode.FIXED_BODY);
        UnsafeMemory.putLong(body(), where);
        UnsafeMemory.putLong(body() + Long.BYTES, first);
        UnsafeMemory.putLong(body() + 2 * Long.BYTES, second);
        return true;
    }

    /** Tells whether a contiguous transfer of any kind fits whole. */
    boolean hasRoomFor(long bytes) {
        return Math.max(length, replyLength) + AmOpcode.HEADER + LONGEST_RUN_LAYOUT + bytes <= CAPACITY;
    }

    long data() {
        return body() + UnsafeMemory.getShort(start + length + AmOpcode.LAYOUT_LENGTH);
    }

    /** Adds the draft, which carries or fetches that many bytes. */
    void commit(AmOpcode opcode, int bytes) {
        length = (int) (data() - start) + (opcode.carriesData() ? bytes : 0);
        replyLength += opcode.hasStatus() ? statusBytes(opcode.fetches() ? bytes : 0) : 0;
    }

    boolean fetches() {
        return replyLength > AmOpcode.REPLY_HEADER;
    }

    /** Sends the batch and empties it, unless the link has no room. */
    boolean trySend(Endpoint endpoint, boolean wantsReply, long ticket) {
        UnsafeMemory.putLong(start + AmOpcode.TICKET, ticket);
        UnsafeMemory.putByte(start + AmOpcode.BATCH_WANTS_REPLY, (byte) (wantsReply ? 1 : 0));
        if (!endpoint.trySend(start, length)) {
            return false;
        }
        length = AmOpcode.BATCH_HEADER;
        replyLength = AmOpcode.REPLY_HEADER;
        return true;
    }

    /** Returns the room that an order's status takes in the reply, whether the target serves or refuses the order. */
    private static int statusBytes(int fetchedBytes) {
        return 1 + Math.max(fetchedBytes, RangeError.BYTES);
    }

    private long body() {
        return start + length + AmOpcode.HEADER;
    }

    private void header(AmOpcode opcode, long window, PredefinedType type, Op op, int layoutLength) {
        long at = start + length;
        UnsafeMemory.putByte(at + AmOpcode.KIND, (byte) opcode.ordinal());
        UnsafeMemory.putByte(at + AmOpcode.TYPE, (byte) type.ordinal());
        UnsafeMemory.putByte(at + AmOpcode.OP, (byte) op.ordinal());
        UnsafeMemory.putShort(at + AmOpcode.LAYOUT_LENGTH, (short) layoutLength);
        UnsafeMemory.putLong(at + AmOpcode.WINDOW, window);
    }
}
