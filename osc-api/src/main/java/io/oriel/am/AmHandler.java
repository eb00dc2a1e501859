package io.oriel.am;

import io.oriel.accumulate.LayoutAccumulator;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.LayoutDecoder;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.ProgressEngine;
import io.oriel.transport.Transport;
import io.oriel.window.memory.AttachedRegions;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the {@link AmOpcode}s that other processes send. It trusts nothing in them: an order is checked whole before
 * it touches memory. Runs under the progress guard.
 */
final class AmHandler implements MessageHandler {
    private static final AmOpcode[] ORDERS = AmOpcode.values();
    private static final PredefinedType[] TYPES = PredefinedType.values();
    private static final Op[] OPS = Op.values();

    private final AmEndpoints switchboard;
    private final ProgressEngine progress;
    private final LayoutDecoder layout = new LayoutDecoder();
    private final LayoutCursor staged = new LayoutCursor();
    private final LayoutAccumulator combiner = new LayoutAccumulator();
    private final MemorySegment reply = Arena.ofAuto().allocate(Transport.MAX_MESSAGE_BYTES, 64);
    private final MemorySegment fault = Arena.ofAuto().allocate(AmEndpoints.FAULT_BYTES);
    private int replyLength;

    /** The last window that the batch in hand has had a refusal reported for: one is enough. */
    private long reported;

    AmHandler(AmEndpoints switchboard, ProgressEngine progress) {
        this.switchboard = switchboard;
        this.progress = progress;
        UnsafeMemory.putByte(reply.address(), Id.REPLY.tag());
        UnsafeMemory.putByte(fault.address(), Id.FAULT.tag());
    }

    @Override
    public void receive(int worldRank, long address, int length) {
        if (length < AmOpcode.BATCH_HEADER) {
            switchboard.dropped(worldRank, "it has no header");
            return;
        }
        UnsafeMemory.putByte(reply.address() + AmOpcode.REPLY_STATUS, AmOpcode.SERVED);
        UnsafeMemory.putLong(reply.address() + AmOpcode.TICKET, UnsafeMemory.getLong(address + AmOpcode.TICKET));
        replyLength = AmOpcode.REPLY_HEADER;
        reported = 0;
        boolean replies = UnsafeMemory.getByte(address + AmOpcode.BATCH_WANTS_REPLY) != 0;
        long end = address + length;
        try {
            for (long at = address + AmOpcode.BATCH_HEADER; at < end; ) {
                at = serve(worldRank, at, end);
            }
        } catch (OrielException e) {
            if (progress.failure().hasOccurred()) {
                throw e;
            }
            switchboard.dropped(worldRank, e.reason());
            refuseBatch(e.reason());
            replies = true;
        }
        if (replies) {
            progress.postbox().post(worldRank, reply.address(), replyLength, false);
        }
    }

    private void refuseBatch(String reason) {
        byte[] text = reason.getBytes(StandardCharsets.UTF_8);
        replyLength = Math.min(AmOpcode.REPLY_HEADER + text.length, Transport.MAX_MESSAGE_BYTES);
        UnsafeMemory.putByte(reply.address() + AmOpcode.REPLY_STATUS, AmOpcode.REFUSED);
        Copy.bytes(text, 0, null, reply.address() + AmOpcode.REPLY_HEADER, replyLength - AmOpcode.REPLY_HEADER);
    }

    /** Serves one order, and returns where the next begins. */
    private long serve(int worldRank, long at, long end) {
        require(end - at >= AmOpcode.HEADER, "an order is cut short");
        AmOpcode opcode = constant(ORDERS, at + AmOpcode.KIND);
        PredefinedType type = constant(TYPES, at + AmOpcode.TYPE);
        Op op = constant(OPS, at + AmOpcode.OP);
        int bodyLength = UnsafeMemory.getShort(at + AmOpcode.LAYOUT_LENGTH);
        long body = at + AmOpcode.HEADER;
        require(bodyLength >= 0 && bodyLength <= end - body, "an order's body is cut short");
        ExposedWindow window = switchboard.window(UnsafeMemory.getLong(at + AmOpcode.WINDOW));
        return switch (opcode) {
            case PUT, GET, ACCUMULATE, GET_ACCUMULATE, ATOMIC_GET, CONFIRMED_PUT, CONFIRMED_ACCUMULATE ->
                transfer(worldRank, window, opcode, type, op, body, bodyLength, end);
            case SHORT_PUT -> putRun(worldRank, window, body, bodyLength, end);
            case SHORT_GET,
                    ATOMIC,
                    FETCH_ATOMIC,
                    COMPARE_AND_SWAP,
                    FIND_ATTACHMENT,
                    UNPIN_ATTACHMENT,
                    STATE_STORE,
                    STATE_FETCH_ADD,
                    STATE_COMPARE_SWAP,
                    STATE_SWAP -> {
                require(bodyLength == AmOpcode.FIXED_BODY, "an order's body has the wrong length");
                if (window == null) {
                    refuseUnknownWindow(opcode);
                } else {
                    fixed(worldRank, window, opcode, type, op, body);
                }
                yield body + bodyLength;
            }
        };
    }

    private long transfer(
            int worldRank,
            @Nullable ExposedWindow window,
            AmOpcode opcode,
            PredefinedType type,
            Op op,
            long body,
            int length,
            long end) {
        layout.over(body, length, window == null ? 0 : window.base(), type.trueExtent());
        long bytes = layout.bytes();
        long data = body + length;
        require(bytes <= (opcode.carriesData() ? end - data : Transport.MAX_MESSAGE_BYTES), "data is cut short");
        long next = opcode.carriesData() ? data + bytes : data;
        if (window == null) {
            refuseUnknownWindow(opcode);
            return next;
        }
        if (!admitsLayout(worldRank, window, opcode)) {
            return next;
        }
        long fetched = opcode.fetches() ? accept(bytes) : 0;
        if (opcode.hasStatus() && !opcode.fetches()) {
            accept(0);
        }
        switch (opcode) {
            case PUT, CONFIRMED_PUT -> Copy.layouts(null, staged.overContiguous(data, bytes), null, layout, bytes);
            case GET -> Copy.layouts(null, layout, null, staged.overContiguous(fetched, bytes), bytes);
            default -> {
                Op applied = opcode == AmOpcode.ATOMIC_GET ? Op.NO_OP : op;
                Kernels.of(type, applied);
                staged.overContiguous(opcode == AmOpcode.ATOMIC_GET ? fetched : data, bytes);
                combiner.forTarget(window.accumulator(), window.rank(), window.stateAddress())
                        .combine(type, applied, staged, layout, bytes, fetched);
            }
        }
        return next;
    }

    private long putRun(int worldRank, @Nullable ExposedWindow window, long body, int bodyLength, long end) {
        require(bodyLength == AmOpcode.FIXED_BODY, "an order's body has the wrong length");
        long offset = UnsafeMemory.getLong(body);
        long bytes = UnsafeMemory.getLong(body + Long.BYTES);
        long data = body + bodyLength;
        require(bytes > 0 && bytes <= end - data, "data is cut short");
        if (window != null && admits(worldRank, window, AmOpcode.SHORT_PUT, offset, bytes)) {
            Copy.bytes(null, data, null, window.base() + offset, bytes);
        }
        return data + bytes;
    }

    private void fixed(int worldRank, ExposedWindow window, AmOpcode opcode, PredefinedType type, Op op, long body) {
        long where = UnsafeMemory.getLong(body);
        long first = UnsafeMemory.getLong(body + Long.BYTES);
        long second = UnsafeMemory.getLong(body + 2 * Long.BYTES);
        switch (opcode) {
            case FIND_ATTACHMENT -> findAttachment(worldRank, window, where, first != 0);
            case UNPIN_ATTACHMENT -> {
                AttachedRegions attachments = window.attachments();
                require(attachments != null && attachments.unpin(where), "it ends a lease that nobody has");
            }
            case STATE_STORE -> UnsafeMemory.putLongRelease(word(window, where), first);
            case STATE_FETCH_ADD ->
                UnsafeMemory.putLong(accept(Long.BYTES), UnsafeMemory.getAndAddLong(word(window, where), first));
            case STATE_COMPARE_SWAP ->
                UnsafeMemory.putLong(
                        accept(Long.BYTES), UnsafeMemory.compareAndExchangeLong(word(window, where), first, second));
            case STATE_SWAP ->
                UnsafeMemory.putLong(accept(Long.BYTES), UnsafeMemory.getAndSetLong(word(window, where), first));
            case SHORT_GET -> getRun(worldRank, window, where, first);
            default -> update(worldRank, window, opcode, type, op, where, first, second);
        }
    }

    private void getRun(int worldRank, ExposedWindow window, long offset, long bytes) {
        require(bytes > 0, "it asks for no bytes");
        if (admits(worldRank, window, AmOpcode.SHORT_GET, offset, bytes)) {
            Copy.bytes(null, window.base() + offset, null, accept(bytes), bytes);
        }
    }

    /** Serves one of the three orders that update one scalar. */
    private void update(
            int worldRank,
            ExposedWindow window,
            AmOpcode opcode,
            PredefinedType type,
            Op op,
            long offset,
            long first,
            long second) {
        boolean swaps = opcode == AmOpcode.COMPARE_AND_SWAP;
        if (swaps) {
            Kernels.checkCompareAndSwap(type);
        } else {
            require(type.isScalar(), "its element is no scalar");
            Kernels.check(type, op);
        }
        if (!admits(worldRank, window, opcode, offset, type.trueExtent())) {
            return;
        }
        long fetched = opcode.fetches() ? accept(type.trueExtent()) : 0;
        long address = window.base() + offset;
        LocalAccumulator accumulator = window.accumulator();
        long old = swaps
                ? accumulator.compareAndSwap(window.rank(), window.stateAddress(), type, address, first, second)
                : accumulator.fetchAndOp(window.rank(), window.stateAddress(), type, op, address, first);
        if (fetched != 0) {
            UnsafeMemory.putBits(fetched, type.trueExtent(), old);
        }
    }

    /** Tells whether the window holds a run, and refuses the order if it does not. */
    private boolean admits(int worldRank, ExposedWindow window, AmOpcode opcode, long offset, long bytes) {
        if (holds(window, offset, offset + bytes)) {
            return true;
        }
        refuse(worldRank, window, opcode, offset, bytes);
        return false;
    }

    private void findAttachment(int worldRank, ExposedWindow window, long address, boolean lease) {
        AttachedRegions attachments = window.attachments();
        AttachedRegions.Attachment found = attachments == null ? null : attachments.find(address);
        long to = accept(AmOpcode.ATTACHMENT_BYTES);
        if (attachments == null || found == null) {
            UnsafeMemory.putLong(to + AmOpcode.ATTACHMENT_END, 0);
            return;
        }
        byte[] key = found.remoteKey(progress.endpoints().transportTo(worldRank));
        int keyLength = key.length <= AmOpcode.ATTACHMENT_BYTES - AmOpcode.ATTACHMENT_KEY ? key.length : 0;
        if (lease) {
            attachments.pin(found);
        }
        UnsafeMemory.putLong(to + AmOpcode.ATTACHMENT_NUMBER, found.number());
        UnsafeMemory.putLong(to, found.start());
        UnsafeMemory.putLong(to + AmOpcode.ATTACHMENT_END, found.end());
        UnsafeMemory.putInt(to + AmOpcode.ATTACHMENT_KEY_LENGTH, keyLength);
        Copy.bytes(key, 0, null, to + AmOpcode.ATTACHMENT_KEY, keyLength);
    }

    /** The holes of a layout in a dynamic window need not be attached, so then each block is looked at. */
    private boolean admitsLayout(int worldRank, ExposedWindow window, AmOpcode opcode) {
        if (holds(window, layout.low(), layout.high())) {
            return true;
        }
        for (long left = layout.bytes(); left > 0; ) {
            long start = layout.offset() - window.base();
            long length = layout.length();
            if (!holds(window, start, start + length)) {
                refuse(worldRank, window, opcode, start, length);
                return false;
            }
            layout.advance(length);
            left -= length;
        }
        layout.rewind();
        return true;
    }

    private static boolean holds(ExposedWindow window, long start, long end) {
        AttachedRegions attachments = window.attachments();
        return start >= 0
                && start <= end
                && (attachments == null ? end <= window.size() : attachments.covers(start, end));
    }

    private static long word(ExposedWindow window, long offset) {
        require(offset >= 0 && offset < window.stateBytes() && offset % Long.BYTES == 0, "no such control word");
        return window.stateAddress() + offset;
    }

    /** Says in the reply that an order is refused, or in a message of its own if the order has no status. */
    private void refuse(int worldRank, ExposedWindow window, AmOpcode opcode, long start, long bytes) {
        if (opcode.hasStatus()) {
            RangeError.write(status(AmOpcode.REFUSED, RangeError.BYTES), window.rank(), start, bytes);
        } else if (reported != window.id()) {
            reported = window.id();
            UnsafeMemory.putLong(fault.address() + AmEndpoints.FAULT_WINDOW, window.id());
            RangeError.write(fault.address() + AmEndpoints.FAULT_REFUSAL, window.rank(), start, bytes);
            progress.postbox().post(worldRank, fault.address(), AmEndpoints.FAULT_BYTES, false);
        }
    }

    /** Returns the place in the reply for an order's fetched bytes. */
    private long accept(long bytes) {
        return status(AmOpcode.SERVED, bytes);
    }

    private void refuseUnknownWindow(AmOpcode opcode) {
        if (opcode.hasStatus()) {
            RangeError.write(status(AmOpcode.REFUSED, RangeError.BYTES), RangeError.NO_WINDOW, 0, 0);
        }
    }

    private long status(byte status, long bytes) {
        require(bytes < Transport.MAX_MESSAGE_BYTES - replyLength, "its reply would be too long");
        long at = reply.address() + replyLength;
        UnsafeMemory.putByte(at, status);
        replyLength += 1 + (int) bytes;
        return at + 1;
    }

    private static <T> T constant(T[] constants, long at) {
        int ordinal = UnsafeMemory.getByte(at);
        require(ordinal >= 0 && ordinal < constants.length, "an order names an unknown kind, type or operation");
        return constants[ordinal];
    }

    private static void require(boolean condition, String flaw) {
        if (!condition) {
            throw new OrielException(ErrorClass.INTERN, flaw);
        }
    }
}
