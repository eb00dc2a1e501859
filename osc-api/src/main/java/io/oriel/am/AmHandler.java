package io.oriel.am;

import static io.oriel.progress.MalformedMessageException.require;

import io.oriel.accumulate.LayoutAccumulator;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.LayoutDecoder;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.transport.Transport;
import io.oriel.transport.WorkerId;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.state.PscwPartners;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * The target's side of active messages. It carries out the operations of each batch in order, and sends the reply. It
 * trusts nothing in a batch: each operation is checked completely before it touches the window.
 */
public final class AmHandler implements MessageHandler {
    private static final AmOpcode[] OPCODES = AmOpcode.values();
    private static final PredefinedType[] TYPES = PredefinedType.values();
    private static final Op[] OPS = Op.values();

    private final MessagingCore core;
    private final WindowTable<ExposedWindow> windows;
    private final LayoutDecoder layout = new LayoutDecoder();
    private final IndexedAmOperation indexed = new IndexedAmOperation();
    private final LayoutCursor packed = new LayoutCursor();
    private final LayoutAccumulator accumulator = new LayoutAccumulator();
    private final MessageBuffer reply =
            new MessageBuffer(Transport.MAX_MESSAGE_BYTES).putByte(0, WindowMessage.REPLY.tag());

    // The batch that is being handled.
    private int origin;
    private int replyLength;
    private int maxReplyBytes;

    // The operation that is being handled.
    private AmOpcode opcode = AmOpcode.PUT;
    private PredefinedType type = PredefinedType.BYTE;
    private Op op = Op.NO_OP;

    /** @param windows the windows that this process exposes, which are used under the progress lock */
    public AmHandler(MessagingCore core, WindowTable<ExposedWindow> windows) {
        this.core = core;
        this.windows = windows;
    }

    @Override
    public boolean servesAllWorkers() {
        return true;
    }

    @Override
    public void receive(int sender, MessageBuffer batch) {
        reply.putLong(AmFormat.SEQUENCE, batch.getLong(AmFormat.SEQUENCE)).putByte(AmFormat.REPLY_STATUS, AmFormat.OK);
        origin = sender;
        maxReplyBytes = core.endpoints()
                .transportTo(WorkerId.worldRank(sender))
                .capabilities()
                .maxMessageBytes();
        replyLength = AmFormat.HEADER_BYTES;

        boolean replies = batch.getByte(AmFormat.WANTS_REPLY) != 0;
        try {
            for (int at = AmFormat.HEADER_BYTES; at < batch.length(); ) {
                at = handleOperation(batch, at);
            }
        } catch (OrielException | MalformedMessageException e) {
            if (core.failure().hasOccurred()) {
                throw e;
            }
            refuseBatch(e instanceof OrielException error ? error.reason() : String.valueOf(e.getMessage()));
            replies = true;
        }
        if (replies) {
            core.progress().queueTo(sender).send(reply, replyLength, false);
        }
    }

    private void refuseBatch(String reason) {
        core.progress().logDropped(origin, reason);
        byte[] text = reason.getBytes(StandardCharsets.UTF_8);
        reply.putByte(AmFormat.REPLY_STATUS, AmFormat.REFUSED).putBytes(AmFormat.HEADER_BYTES, text);
        replyLength = AmFormat.HEADER_BYTES + text.length;
    }

    /** Handles the operation at an offset, and returns the offset of the next one. */
    private int handleOperation(MessageBuffer batch, int at) {
        opcode = batch.getEnum(at + AmFormat.OPCODE, OPCODES);
        type = batch.getEnum(at + AmFormat.TYPE, TYPES);
        op = batch.getEnum(at + AmFormat.OP, OPS);
        int bodyLength = Short.toUnsignedInt(batch.getShort(at + AmFormat.BODY_LENGTH));
        ExposedWindow window = windows.get(batch.getLong(at + AmFormat.WINDOW));
        int body = at + AmFormat.BODY;
        int data = body + bodyLength;
        if (opcode.isIndexed()) {
            return handleIndexed(batch, body, window);
        }
        long bytes;
        if (opcode.hasLayout()) {
            layout.over(
                    batch.address(body, bodyLength), bodyLength, window == null ? 0 : window.base(), type.trueExtent());
            bytes = layout.bytes();
            require(bytes <= Transport.MAX_MESSAGE_BYTES, "an operation has more data than a message holds");
        } else {
            require(bodyLength == AmFormat.FIXED_BODY_BYTES, "an operation's body has the wrong length");
            bytes = batch.getLong(body + AmFormat.FIRST_VALUE);
        }
        long dataBytes = opcode.carriesData() ? bytes : 0;
        long dataAddress = batch.address(data, dataBytes);
        if (window == null) {
            refuse(null, 0, 0);
        } else if (opcode.hasLayout()) {
            transferLayout(window, dataAddress, bytes);
        } else {
            handleFixed(window, batch.getLong(body), bytes, batch.getLong(body + AmFormat.SECOND_VALUE), dataAddress);
        }
        return data + (int) dataBytes;
    }

    private int handleIndexed(MessageBuffer batch, int body, @Nullable ExposedWindow window) {
        int end = indexed.read(batch, body, opcode, type);
        if (window == null) {
            refuse(null, 0, 0);
        } else if (checkRange(window, indexed.low(), indexed.high() - indexed.low())) {
            indexed.apply(window, opcode, type, op, opcode.fetches() ? acceptAndFetch(indexed.bytes()) : 0);
        }
        return end;
    }

    private void transferLayout(ExposedWindow window, long data, long bytes) {
        if (!checkLayout(window)) {
            return;
        }
        long fetched = opcode.fetches() ? acceptAndFetch(bytes) : 0;
        if (opcode.hasStatus() && !opcode.fetches()) {
            addStatus(AmFormat.OK, 0);
        }
        switch (opcode) {
            case PUT, CONFIRMED_PUT -> Copy.layouts(null, packed.overContiguous(data, bytes), null, layout, bytes);
            case GET -> Copy.layouts(null, layout, null, packed.overContiguous(fetched, bytes), bytes);
            default -> {
                Op applied = opcode == AmOpcode.ATOMIC_GET ? Op.NO_OP : op;
                Kernels.check(type, applied);
                packed.overContiguous(opcode == AmOpcode.ATOMIC_GET ? fetched : data, bytes);
                accumulator
                        .forTarget(window.accumulator(), window.rank(), window.stateAddress())
                        .combine(type, applied, packed, layout, bytes, fetched);
            }
        }
    }

    private void handleFixed(ExposedWindow window, long where, long first, long second, long data) {
        switch (opcode) {
            case SHORT_PUT, SHORT_GET -> transferShort(window, where, first, data);
            case FIND_ATTACHMENT -> findAttachment(window, where, first != 0);
            case UNPIN_ATTACHMENT -> {
                AttachedRegions attachments = window.attachments();
                require(attachments != null && attachments.unpin(where), "it unpins a region that is not pinned");
            }
            case STATE_STORE -> UnsafeMemory.putLongRelease(stateField(window, where), first);
            case STATE_ADD -> UnsafeMemory.getAndAddLong(stateField(window, where), first);
            case STATE_FETCH_ADD -> acceptWith(UnsafeMemory.getAndAddLong(stateField(window, where), first));
            case STATE_COMPARE_SWAP ->
                acceptWith(UnsafeMemory.compareAndExchangeLong(stateField(window, where), first, second));
            case STATE_SWAP -> acceptWith(UnsafeMemory.getAndSetLong(stateField(window, where), first));
            case POST -> partner(window, where).receivePost(first);
            case COMPLETE -> partner(window, where).receiveComplete(first);
            default -> updateScalar(window, where, first, second);
        }
    }

    private void transferShort(ExposedWindow window, long offset, long bytes, long data) {
        require(bytes > 0, "a short transfer has no bytes");
        if (!checkRange(window, offset, bytes)) {
            return;
        }
        if (opcode == AmOpcode.SHORT_PUT) {
            Copy.bytes(null, data, null, window.base() + offset, bytes);
        } else {
            Copy.bytes(null, window.base() + offset, null, acceptAndFetch(bytes), bytes);
        }
    }

    private void updateScalar(ExposedWindow window, long offset, long first, long second) {
        boolean swaps = opcode == AmOpcode.COMPARE_AND_SWAP;
        if (swaps) {
            Kernels.checkCompareAndSwap(type);
        } else {
            require(type.isScalar(), "an atomic operation's type is not scalar");
            Kernels.check(type, op);
        }
        if (!checkRange(window, offset, type.trueExtent())) {
            return;
        }
        long fetched = opcode.fetches() ? acceptAndFetch(type.trueExtent()) : 0;
        long address = window.base() + offset;
        long old = swaps
                ? window.accumulator()
                        .compareAndSwap(window.rank(), window.stateAddress(), type, address, first, second)
                : window.accumulator().fetchAndOp(window.rank(), window.stateAddress(), type, op, address, first);
        if (fetched != 0) {
            UnsafeMemory.putBits(fetched, type.trueExtent(), old);
        }
    }

    private void findAttachment(ExposedWindow window, long address, boolean pin) {
        AttachedRegions attachments = window.attachments();
        AttachedRegions.Attachment found = attachments == null ? null : attachments.find(address);
        RemoteAttachment.write(
                reply,
                addStatus(AmFormat.OK, RemoteAttachment.BYTES),
                found,
                core.endpoints().transportTo(WorkerId.worldRank(origin)));
        if (attachments != null && found != null && pin) {
            attachments.pin(found);
        }
    }

    /** Tells whether the window exposes a range, and refuses the operation if it does not. */
    private boolean checkRange(ExposedWindow window, long offset, long bytes) {
        if (window.exposes(offset, offset + bytes)) {
            return true;
        }
        refuse(window, offset, bytes);
        return false;
    }

    /** Does the same for the layout. In a dynamic window its holes need not be attached, so it may check each block. */
    private boolean checkLayout(ExposedWindow window) {
        if (window.exposes(layout.low(), layout.high())) {
            return true;
        }
        for (long left = layout.bytes(); left > 0; ) {
            long length = layout.length();
            if (!checkRange(window, layout.offset() - window.base(), length)) {
                return false;
            }
            layout.advance(length);
            left -= length;
        }
        layout.rewind();
        return true;
    }

    private static PscwPartners.Partner partner(ExposedWindow window, long rank) {
        require(window.partners().isRank(rank), "it names no rank of the window");
        return window.partners().get((int) rank);
    }

    private static long stateField(ExposedWindow window, long offset) {
        require(
                offset >= 0 && offset < window.stateBytes() && offset % Long.BYTES == 0,
                "it names no field of the window state");
        return window.stateAddress() + offset;
    }

    /** Reports a refusal in the reply. An operation has no status only if its origin could check its range. */
    private void refuse(@Nullable ExposedWindow window, long start, long bytes) {
        if (opcode.hasStatus()) {
            int rank = window == null ? RangeError.NO_WINDOW : window.rank();
            RangeError.write(reply, addStatus(AmFormat.REFUSED, RangeError.BYTES), rank, start, bytes);
        } else {
            require(window == null, "an operation without a status lies outside its window");
        }
    }

    private void acceptWith(long fetched) {
        reply.putLong(addStatus(AmFormat.OK, Long.BYTES), fetched);
    }

    /** Accepts the operation, and returns the address in the reply for the bytes that it fetches. */
    private long acceptAndFetch(long bytes) {
        return reply.address(addStatus(AmFormat.OK, bytes), bytes);
    }

    /** Adds a status to the reply, and returns the offset of the room for that many bytes after it. */
    private int addStatus(byte status, long bytes) {
        require(bytes < maxReplyBytes - replyLength, "its reply would be too long");
        reply.putByte(replyLength, status);
        int at = replyLength + 1;
        replyLength = at + (int) bytes;
        return at;
    }
}
