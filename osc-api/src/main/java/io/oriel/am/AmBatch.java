package io.oriel.am;

import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.LayoutEncoder;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.PendingSend;
import io.oriel.progress.PendingSendQueue;

/**
 * The message in which an {@link AmEndpoint} collects operations. It keeps the batch small enough for its reply to fit in
 * one message too. An operation is first drafted, then its data is copied in, and then it is committed. So an operation
 * whose buffer throws leaves no trace. One thread uses a batch at a time.
 */
final class AmBatch implements PendingSend {
    /** A batch starts with a buffer of this size, because most peers of a large job get only a few short operations. */
    private static final int FIRST_BUFFER_BYTES = 2048;

    /** A batch is sent once it has this many operations, so that the target handles them while the origin appends more. */
    private static final int MAX_OPERATIONS = 400;

    /** An upper bound for the encoded layout of one contiguous block. */
    private static final int MAX_BLOCK_LAYOUT_BYTES = 64;

    private final int capacity;
    private MessageBuffer message = new MessageBuffer(FIRST_BUFFER_BYTES).putByte(0, WindowMessage.BATCH.tag());
    private final LayoutEncoder encoder = new LayoutEncoder();
    private int operations;
    private int length = AmFormat.HEADER_BYTES;
    private int replyLength = AmFormat.HEADER_BYTES;

    /** The offset of the drafted operation's data. */
    private int data;

    /** Whether the batch is in a pending-send queue. Nobody appends to it meanwhile, and the thread that added it polls. */
    private volatile boolean queued;

    /** @param capacity the size of the longest batch, and of its reply */
    AmBatch(int capacity) {
        this.capacity = capacity;
    }

    /**
     * Drafts an operation on as much of a layout as fits, and returns how many bytes of data that is. The result is 0 if
     * the batch is full.
     */
    int draft(AmOpcode opcode, long window, PredefinedType type, Op op, Cursor layout, long maxBytes) {
        long most = opcode.fetches() ? Math.min(maxBytes, capacity - replyLength - 1) : maxBytes;
        int room = message.length() - length - AmFormat.BODY;
        // The length of a body has 16 bits, which only the description of many blocks can exceed.
        room = layout.length() >= most ? room : Math.min(room, Character.MAX_VALUE);
        if (most < type.trueExtent() || room <= 0 || replyLength + statusBytes(0) > capacity) {
            return 0;
        }
        long body = message.address(length + AmFormat.BODY, room);
        int bytes = (int) encoder.write(layout, most, type.trueExtent(), body, room, opcode.carriesData());
        writeHeader(opcode, window, type, op, encoder.written());
        return bytes;
    }

    /** Drafts an operation with a fixed body. The caller has checked that the batch has room. */
    void draft(AmOpcode opcode, long window, PredefinedType type, Op op, long where, long first, long second) {
        int body = length + AmFormat.BODY;
        writeHeader(opcode, window, type, op, AmFormat.FIXED_BODY_BYTES);
        message.putLong(body, where)
                .putLong(body + AmFormat.FIRST_VALUE, first)
                .putLong(body + AmFormat.SECOND_VALUE, second);
    }

    /**
     * Drafts an indexed operation on as many of some blocks as fit, and returns how many. The caller has checked that the batch has
     * room for one.
     *
     * @param offsetBytes the size of each offset in the message
     */
    int draftIndexed(
            AmOpcode opcode,
            long window,
            PredefinedType type,
            Op op,
            long[] offsets,
            int first,
            int end,
            int blockBytes,
            int offsetBytes) {
        long room = (long) message.length() - length - AmFormat.BODY - AmFormat.FIXED_BODY_BYTES;
        long blocks = Math.min(end - first, room / (offsetBytes + opcode.dataBytes(blockBytes)));
        if (opcode.fetches()) {
            blocks = Math.min(blocks, (capacity - replyLength - 1) / blockBytes);
        }
        draft(opcode, window, type, op, blocks, blockBytes, offsetBytes);
        int listBytes = (int) blocks * offsetBytes;
        IndexedAmOperation.writeOffsets(data(listBytes), offsetBytes, offsets, first, first + (int) blocks);
        data += listBytes;
        return (int) blocks;
    }

    /** Returns the size of the longest contiguous operation that an empty batch has room for. */
    int maxOperationBytes() {
        return capacity - AmFormat.HEADER_BYTES - AmFormat.BODY - MAX_BLOCK_LAYOUT_BYTES;
    }

    /** Tells whether a contiguous operation of any kind fits without being split, and enlarges the buffer if that is needed. */
    boolean ensureRoomFor(long bytes) {
        long needed = Math.max(length, replyLength) + AmFormat.BODY + MAX_BLOCK_LAYOUT_BYTES + bytes;
        return operations < MAX_OPERATIONS && (needed <= message.length() || (needed <= capacity && enlarge()));
    }

    private boolean enlarge() {
        message = new MessageBuffer(capacity).putBytes(0, message.getBytes(0, length));
        return true;
    }

    /** Returns the address to which the data of the drafted operation is copied. */
    long data(int bytes) {
        return message.address(data, bytes);
    }

    /** Adds the drafted operation, which carries or fetches that many bytes. */
    void commit(AmOpcode opcode, int bytes) {
        operations++;
        length = data + (int) opcode.dataBytes(bytes);
        replyLength += opcode.hasStatus() ? statusBytes(opcode.fetches() ? bytes : 0) : 0;
    }

    /** Tells whether any operation has a status, in which case the batch needs a reply. */
    boolean hasStatus() {
        return replyLength > AmFormat.HEADER_BYTES;
    }

    /** Sends the batch and empties it. If there is no room, it returns false, and the caller calls {@link #enqueue}. */
    boolean trySend(PendingSendQueue queue, boolean wantsReply, long sequence) {
        message.putLong(AmFormat.SEQUENCE, sequence).putByte(AmFormat.WANTS_REPLY, (byte) (wantsReply ? 1 : 0));
        if (!queue.trySend(message, length)) {
            return false;
        }
        clear();
        return true;
    }

    /** Leaves the batch to a queue until {@link #isQueued} is false. The caller holds the progress lock. */
    void enqueue(PendingSendQueue queue) {
        queued = true;
        queue.add(this);
    }

    boolean isEmpty() {
        return length == AmFormat.HEADER_BYTES;
    }

    boolean isQueued() {
        return queued;
    }

    @Override
    public int pack(MessageBuffer to) {
        UnsafeMemory.copy(message.address(0, length), to.address(0, length), length);
        return length;
    }

    @Override
    public boolean wakesPeer() {
        return false;
    }

    @Override
    public boolean isPolled() {
        return true;
    }

    @Override
    public void sent() {
        clear();
        queued = false;
    }

    /** The peer has ended, which the next wait for a reply reports. */
    @Override
    public void fail(OrielException failure) {
        sent();
    }

    private void clear() {
        operations = 0;
        length = AmFormat.HEADER_BYTES;
        replyLength = AmFormat.HEADER_BYTES;
    }

    /** Returns the room that an operation's status takes in the reply, whether the target accepts or refuses it. */
    private static int statusBytes(int fetchedBytes) {
        return 1 + Math.max(fetchedBytes, RangeError.BYTES);
    }

    private void writeHeader(AmOpcode opcode, long window, PredefinedType type, Op op, int bodyLength) {
        int at = length;
        message.putEnum(at + AmFormat.OPCODE, opcode)
                .putEnum(at + AmFormat.TYPE, type)
                .putEnum(at + AmFormat.OP, op)
                .putShort(at + AmFormat.BODY_LENGTH, (short) bodyLength)
                .putLong(at + AmFormat.WINDOW, window);
        data = at + AmFormat.BODY + bodyLength;
    }
}
