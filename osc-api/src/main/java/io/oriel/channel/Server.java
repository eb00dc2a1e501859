package io.oriel.channel;

import io.oriel.accumulate.Accumulator;
import io.oriel.accumulate.Combiner;
import io.oriel.backend.Backend;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.WireCursor;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.exposure.Attachments;
import io.oriel.memory.Raw;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.progress.Progress;
import io.oriel.progress.Service;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the {@link Order}s that other processes send. It trusts nothing in them: an order is checked whole before
 * it touches memory. Runs under the progress guard.
 */
final class Server implements Service {
    private static final Order[] ORDERS = Order.values();
    private static final Basic[] TYPES = Basic.values();
    private static final Op[] OPS = Op.values();

    private final Switchboard switchboard;
    private final Progress progress;
    private final WireCursor layout = new WireCursor();
    private final LayoutCursor staged = new LayoutCursor();
    private final Combiner combiner = new Combiner();
    private final MemorySegment reply = Arena.ofAuto().allocate(Backend.MAX_MESSAGE_BYTES, 64);
    private final MemorySegment fault = Arena.ofAuto().allocate(Switchboard.FAULT_BYTES);
    private int replyLength;

    /** The last window that the batch in hand has had a refusal reported for: one is enough. */
    private long reported;

    Server(Switchboard switchboard, Progress progress) {
        this.switchboard = switchboard;
        this.progress = progress;
        Raw.putByte(reply.address(), Id.REPLY.tag());
        Raw.putByte(fault.address(), Id.FAULT.tag());
    }

    @Override
    public void receive(int process, long address, int length) {
        if (length < Order.BATCH_HEADER) {
            switchboard.dropped(process, "it has no header");
            return;
        }
        Raw.putByte(reply.address() + Order.REPLY_STATUS, Order.SERVED);
        Raw.putLong(reply.address() + Order.TICKET, Raw.getLong(address + Order.TICKET));
        replyLength = Order.REPLY_HEADER;
        reported = 0;
        boolean replies = Raw.getByte(address + Order.BATCH_WANTS_REPLY) != 0;
        long end = address + length;
        try {
            for (long at = address + Order.BATCH_HEADER; at < end; ) {
                at = serve(process, at, end);
            }
        } catch (OrielException e) {
            if (progress.failure().hasOccurred()) {
                throw e;
            }
            switchboard.dropped(process, e.reason());
            refuseBatch(e.reason());
            replies = true;
        }
        if (replies) {
            progress.postbox().post(process, reply.address(), replyLength, false);
        }
    }

    private void refuseBatch(String reason) {
        byte[] text = reason.getBytes(StandardCharsets.UTF_8);
        replyLength = Math.min(Order.REPLY_HEADER + text.length, Backend.MAX_MESSAGE_BYTES);
        Raw.putByte(reply.address() + Order.REPLY_STATUS, Order.REFUSED);
        Copy.bytes(text, 0, null, reply.address() + Order.REPLY_HEADER, replyLength - Order.REPLY_HEADER);
    }

    /** Serves one order, and returns where the next begins. */
    private long serve(int process, long at, long end) {
        require(end - at >= Order.HEADER, "an order is cut short");
        Order order = constant(ORDERS, at + Order.KIND);
        Basic type = constant(TYPES, at + Order.TYPE);
        Op op = constant(OPS, at + Order.OP);
        int bodyLength = Raw.getShort(at + Order.LAYOUT_LENGTH);
        long body = at + Order.HEADER;
        require(bodyLength >= 0 && bodyLength <= end - body, "an order's body is cut short");
        Served window = switchboard.window(Raw.getLong(at + Order.WINDOW));
        return switch (order) {
            case PUT, GET, ACCUMULATE, GET_ACCUMULATE, READ, CONFIRMED_PUT, CONFIRMED_ACCUMULATE ->
                transfer(process, window, order, type, op, body, bodyLength, end);
            case PUT_RUN -> putRun(process, window, body, bodyLength, end);
            case GET_RUN,
                    UPDATE,
                    FETCH_AND_UPDATE,
                    COMPARE_AND_SWAP,
                    FIND_ATTACHMENT,
                    END_LEASE,
                    STORE_WORD,
                    ADD_WORD,
                    SWAP_WORD,
                    EXCHANGE_WORD -> {
                require(bodyLength == Order.FIXED_BODY, "an order's body has the wrong length");
                if (window == null) {
                    refuseUnknownWindow(order);
                } else {
                    fixed(process, window, order, type, op, body);
                }
                yield body + bodyLength;
            }
        };
    }

    private long transfer(
            int process, @Nullable Served window, Order order, Basic type, Op op, long body, int length, long end) {
        layout.over(body, length, window == null ? 0 : window.base(), type.span());
        long bytes = layout.bytes();
        long data = body + length;
        require(bytes <= (order.carriesData() ? end - data : Backend.MAX_MESSAGE_BYTES), "data is cut short");
        long next = order.carriesData() ? data + bytes : data;
        if (window == null) {
            refuseUnknownWindow(order);
            return next;
        }
        if (!admitsLayout(process, window, order)) {
            return next;
        }
        long fetched = order.fetches() ? accept(bytes) : 0;
        if (order.hasStatus() && !order.fetches()) {
            accept(0);
        }
        switch (order) {
            case PUT, CONFIRMED_PUT -> Copy.layouts(null, staged.overRun(data, bytes), null, layout, bytes);
            case GET -> Copy.layouts(null, layout, null, staged.overRun(fetched, bytes), bytes);
            default -> {
                Op applied = order == Order.READ ? Op.NO_OP : op;
                Kernels.of(type, applied);
                staged.overRun(order == Order.READ ? fetched : data, bytes);
                combiner.at(window.accumulator(), window.rank(), window.control())
                        .combine(type, applied, staged, layout, bytes, fetched);
            }
        }
        return next;
    }

    private long putRun(int process, @Nullable Served window, long body, int bodyLength, long end) {
        require(bodyLength == Order.FIXED_BODY, "an order's body has the wrong length");
        long offset = Raw.getLong(body);
        long bytes = Raw.getLong(body + Long.BYTES);
        long data = body + bodyLength;
        require(bytes > 0 && bytes <= end - data, "data is cut short");
        if (window != null && admits(process, window, Order.PUT_RUN, offset, bytes)) {
            Copy.bytes(null, data, null, window.base() + offset, bytes);
        }
        return data + bytes;
    }

    private void fixed(int process, Served window, Order order, Basic type, Op op, long body) {
        long where = Raw.getLong(body);
        long first = Raw.getLong(body + Long.BYTES);
        long second = Raw.getLong(body + 2 * Long.BYTES);
        switch (order) {
            case FIND_ATTACHMENT -> findAttachment(process, window, where, first != 0);
            case END_LEASE -> {
                Attachments attachments = window.attachments();
                require(attachments != null && attachments.endLease(where), "it ends a lease that nobody has");
            }
            case STORE_WORD -> Raw.putLongRelease(word(window, where), first);
            case ADD_WORD -> Raw.putLong(accept(Long.BYTES), Raw.getAndAddLong(word(window, where), first));
            case SWAP_WORD ->
                Raw.putLong(accept(Long.BYTES), Raw.compareAndExchangeLong(word(window, where), first, second));
            case EXCHANGE_WORD -> Raw.putLong(accept(Long.BYTES), Raw.getAndSetLong(word(window, where), first));
            case GET_RUN -> getRun(process, window, where, first);
            default -> update(process, window, order, type, op, where, first, second);
        }
    }

    private void getRun(int process, Served window, long offset, long bytes) {
        require(bytes > 0, "it asks for no bytes");
        if (admits(process, window, Order.GET_RUN, offset, bytes)) {
            Copy.bytes(null, window.base() + offset, null, accept(bytes), bytes);
        }
    }

    /** Serves one of the three orders that update one scalar. */
    private void update(
            int process, Served window, Order order, Basic type, Op op, long offset, long first, long second) {
        boolean swaps = order == Order.COMPARE_AND_SWAP;
        if (swaps) {
            Kernels.checkCompareAndSwap(type);
        } else {
            require(type.isScalar(), "its element is no scalar");
            Kernels.check(type, op);
        }
        if (!admits(process, window, order, offset, type.span())) {
            return;
        }
        long fetched = order.fetches() ? accept(type.span()) : 0;
        long address = window.base() + offset;
        Accumulator accumulator = window.accumulator();
        long old = swaps
                ? accumulator.compareAndSwap(window.rank(), window.control(), type, address, first, second)
                : accumulator.fetchAndOp(window.rank(), window.control(), type, op, address, first);
        if (fetched != 0) {
            Raw.putBits(fetched, type.span(), old);
        }
    }

    /** Tells whether the window holds a run, and refuses the order if it does not. */
    private boolean admits(int process, Served window, Order order, long offset, long bytes) {
        if (holds(window, offset, offset + bytes)) {
            return true;
        }
        refuse(process, window, order, offset, bytes);
        return false;
    }

    private void findAttachment(int process, Served window, long address, boolean lease) {
        Attachments attachments = window.attachments();
        Attachments.Attachment found = attachments == null ? null : attachments.find(address);
        long to = accept(Order.ATTACHMENT_BYTES);
        if (attachments == null || found == null) {
            Raw.putLong(to + Order.ATTACHMENT_END, 0);
            return;
        }
        byte[] key = found.key(progress.links().backend(process));
        int keyLength = key.length <= Order.ATTACHMENT_BYTES - Order.ATTACHMENT_KEY ? key.length : 0;
        if (lease) {
            attachments.lease(found);
        }
        Raw.putLong(to + Order.ATTACHMENT_NUMBER, found.number());
        Raw.putLong(to, found.start());
        Raw.putLong(to + Order.ATTACHMENT_END, found.end());
        Raw.putInt(to + Order.ATTACHMENT_KEY_LENGTH, keyLength);
        Copy.bytes(key, 0, null, to + Order.ATTACHMENT_KEY, keyLength);
    }

    /** The holes of a layout in a dynamic window need not be attached, so then each block is looked at. */
    private boolean admitsLayout(int process, Served window, Order order) {
        if (holds(window, layout.low(), layout.high())) {
            return true;
        }
        for (long left = layout.bytes(); left > 0; ) {
            long start = layout.offset() - window.base();
            long length = layout.length();
            if (!holds(window, start, start + length)) {
                refuse(process, window, order, start, length);
                return false;
            }
            layout.advance(length);
            left -= length;
        }
        layout.rewind();
        return true;
    }

    private static boolean holds(Served window, long start, long end) {
        Attachments attachments = window.attachments();
        return start >= 0
                && start <= end
                && (attachments == null ? end <= window.size() : attachments.covers(start, end));
    }

    private static long word(Served window, long offset) {
        require(offset >= 0 && offset < window.controlBytes() && offset % Long.BYTES == 0, "no such control word");
        return window.control() + offset;
    }

    /** Says in the reply that an order is refused, or in a message of its own if the order has no status. */
    private void refuse(int process, Served window, Order order, long start, long bytes) {
        if (order.hasStatus()) {
            Refusal.write(status(Order.REFUSED, Refusal.BYTES), window.rank(), start, bytes);
        } else if (reported != window.id()) {
            reported = window.id();
            Raw.putLong(fault.address() + Switchboard.FAULT_WINDOW, window.id());
            Refusal.write(fault.address() + Switchboard.FAULT_REFUSAL, window.rank(), start, bytes);
            progress.postbox().post(process, fault.address(), Switchboard.FAULT_BYTES, false);
        }
    }

    /** Returns the place in the reply for an order's fetched bytes. */
    private long accept(long bytes) {
        return status(Order.SERVED, bytes);
    }

    private void refuseUnknownWindow(Order order) {
        if (order.hasStatus()) {
            Refusal.write(status(Order.REFUSED, Refusal.BYTES), Refusal.NO_WINDOW, 0, 0);
        }
    }

    private long status(byte status, long bytes) {
        require(bytes < Backend.MAX_MESSAGE_BYTES - replyLength, "its reply would be too long");
        long at = reply.address() + replyLength;
        Raw.putByte(at, status);
        replyLength += 1 + (int) bytes;
        return at + 1;
    }

    private static <T> T constant(T[] constants, long at) {
        int ordinal = Raw.getByte(at);
        require(ordinal >= 0 && ordinal < constants.length, "an order names an unknown kind, type or operation");
        return constants[ordinal];
    }

    private static void require(boolean condition, String flaw) {
        if (!condition) {
            throw new OrielException(ErrorClass.INTERN, flaw);
        }
    }
}
