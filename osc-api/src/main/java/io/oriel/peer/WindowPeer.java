package io.oriel.peer;

import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.am.DeferredErrors;
import io.oriel.am.ErrorSink;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.transport.RemoteMemory;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One rank of a window, as this rank reaches it: by address where it can, and through a channel where it cannot. */
public final class WindowPeer {
    private static final VarHandle OPEN;

    static {
        try {
            OPEN = MethodHandles.lookup().findVarHandle(WindowPeer.class, "open", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Target has no field open", e);
        }
    }

    private final int rank;
    private final int process;
    private final long window;
    private final Way way;
    private final @Nullable AmEndpoint channel;
    private final boolean dynamic;
    private final DeferredErrors errors = new DeferredErrors();

    /** A request whose operation succeeded within its call, kept so that the next one allocates nothing. */
    private final AtomicReference<@Nullable RmaRequest> spareRequest = new AtomicReference<>();

    // What the fast paths need of the way, one load nearer.
    private final long size;
    private final long unit;
    private final long mapped;
    private final long control;

    /** The largest displacement within the window. */
    private final long last;

    /** The same if the window is mapped, and otherwise -1. */
    private final long lastMapped;

    /** Whether a lock or a post lets operations in. One thread may wait for the post, and another then use the target. */
    @SuppressWarnings("UnusedVariable") // It is read through its handle.
    private boolean open;

    /**
     * How a rank is reached.
     *
     * @param base where its window starts in its own process, which decides what is aligned
     * @param control the address of its control block, or 0; not 0 if the span is mapped
     * @param atomics its window for the fabric's atomics, if this rank uses them on it
     */
    public record Way(
            long unit,
            long base,
            TargetRange span,
            long control,
            @Nullable RemoteMemory atomics) {
        /** Tells whether loads, stores and the CPU's atomics do for everything. */
        boolean isAllMapped() {
            return span.mapped() != 0 && atomics == null;
        }
    }

    WindowPeer(int rank, int process, long window, Way way, @Nullable AmEndpoint channel) {
        this.rank = rank;
        this.process = process;
        this.window = window;
        this.way = way;
        this.size = way.span().end();
        this.unit = way.unit();
        this.mapped = way.span().mapped();
        this.last = size / unit;
        this.lastMapped = mapped != 0 ? last : -1;
        this.control = way.control();
        this.channel = channel;
        this.dynamic = way.span().equals(TargetRange.BY_MESSAGE);
    }

    public int rank() {
        return rank;
    }

    public int process() {
        return process;
    }

    public TargetRange span() {
        return way.span();
    }

    public long unit() {
        return unit;
    }

    public long base() {
        return way.base();
    }

    public boolean hasAtomics() {
        return way.atomics() != null;
    }

    public RemoteMemory atomics() {
        return Objects.requireNonNull(way.atomics());
    }

    /** Tells whether its window is of known size and not mapped, so that an order can name a place in it. */
    public boolean isServed() {
        return mapped == 0 && way.span().region() != null;
    }

    /** Tells whether there are bytes, and that many from a displacement are in range and mapped. */
    public boolean mapsRun(long displacement, long bytes) {
        return isWithin(lastMapped, displacement, bytes);
    }

    /** Tells whether there are bytes, and that many from a displacement are in range and fit one order. */
    public boolean servesRun(long displacement, long bytes) {
        return isServed() && bytes <= AmEndpoint.UNSPLIT_BYTES && isWithin(last, displacement, bytes);
    }

    private boolean isWithin(long limit, long displacement, long bytes) {
        // One branch for all: a later term can overflow only if an earlier one is negative.
        return (displacement | (limit - displacement) | (bytes - 1) | (size - displacement * unit - bytes)) >= 0;
    }

    /** Returns where a displacement within its mapped window is in this process. */
    public long address(long displacement) {
        return mapped + displacement * unit;
    }

    /** Returns the address of its window in this process, or 0. */
    public long mapped() {
        return mapped;
    }

    /** Returns the address of its control block in this process, or 0. */
    public long control() {
        return control;
    }

    /** Tells whether anything needs more than loads, stores and the CPU's atomics. */
    public boolean hasChannel() {
        return channel != null;
    }

    public AmEndpoint channel() {
        return Objects.requireNonNull(channel).concerning(window);
    }

    /** Returns the failures of this rank's operations on the target that no call has reported yet. */
    public DeferredErrors errors() {
        return errors;
    }

    /** Returns where the failure of an operation goes: to its request if it has one. */
    public ErrorSink errors(@Nullable RmaRequest request) {
        return request != null ? request : errors;
    }

    AtomicReference<@Nullable RmaRequest> spareRequest() {
        return spareRequest;
    }

    /** Tells whether only the target knows which addresses are valid, so that it may refuse an operation. */
    public boolean isDynamic() {
        return dynamic;
    }

    public boolean isOpen() {
        return (boolean) OPEN.getAcquire(this);
    }

    public void setOpen(boolean open) {
        OPEN.setRelease(this, open);
    }

    /** Returns the byte offset of a displacement, having checked that bytes {@code [low, high)} from there exist. */
    public long offset(long displacement, long low, long high) {
        long offset = displacement * unit;
        // With offset >= 0 and size >= 0, neither difference can overflow.
        if ((Math.multiplyHigh(displacement, unit) | offset >> 63) != 0 || low < -offset || high > size - offset) {
            throw outOfRange(displacement, low, high);
        }
        return offset;
    }

    public static OrielException negativeDisplacement(long displacement) {
        return new OrielException(ErrorClass.DISP, "displacement " + displacement + " is negative");
    }

    private OrielException outOfRange(long displacement, long low, long high) {
        if (displacement < 0) {
            return negativeDisplacement(displacement);
        }
        return new OrielException(
                ErrorClass.RMA_RANGE,
                "bytes [%d, %d) from displacement %d, in units of %d bytes, lie outside the %d bytes of rank %d's window"
                        .formatted(low, high, displacement, unit, size, rank));
    }

    void closeRegions() {
        way.span().close();
        if (way.atomics() != null) {
            way.atomics().close();
        }
    }

    public long readWord(long offset) {
        return control != 0 ? UnsafeMemory.getLongVolatile(control + offset) : addWord(offset, 0);
    }

    /** Adds to a word of the control block, and returns its old value. */
    public long addWord(long offset, long delta) {
        return control != 0
                ? UnsafeMemory.getAndAddLong(control + offset, delta)
                : channel().updateWord(AmOpcode.ADD_WORD, window, offset, delta, 0);
    }

    /** Swaps a word of the control block if it is as expected, and returns its old value. */
    public long swapWord(long offset, long expected, long value) {
        return control != 0
                ? UnsafeMemory.compareAndExchangeLong(control + offset, expected, value)
                : channel().updateWord(AmOpcode.SWAP_WORD, window, offset, expected, value);
    }

    /** Replaces a word of the control block, whatever it holds, and returns its old value. */
    public long exchangeWord(long offset, long value) {
        return control != 0
                ? UnsafeMemory.getAndSetLong(control + offset, value)
                : channel().updateWord(AmOpcode.EXCHANGE_WORD, window, offset, value, 0);
    }

    /**
     * Sees to it that the operations so far are complete by the time that the next update of a word is. One that is a
     * message follows those that are, so they need no reply of their own.
     */
    public void completeWithNextWord() {
        if (channel != null && control == 0) {
            channel().directs().await();
        } else if (channel != null) {
            channel().complete();
        }
    }

    /** Stores a word of the control block that only this rank writes, and that the target's program will poll. */
    public void signal(long offset, long value) {
        if (control != 0) {
            UnsafeMemory.putLongRelease(control + offset, value);
        } else {
            channel().tell(AmOpcode.STORE_WORD, window, offset, value);
        }
    }

    /** Stores a word of the control block that nobody waits for: from afar it leaves with the next order. */
    public void note(long offset, long value) {
        if (control != 0) {
            UnsafeMemory.putLongRelease(control + offset, value);
        } else {
            channel().add(AmOpcode.STORE_WORD, window, PredefinedType.LONG, Op.NO_OP, offset, value);
        }
    }

    /** Signals behind the operations so far, in their message, which the channel then still has to complete. */
    public void signalWithOperations(long offset, long value) {
        channel().directs().await();
        channel().add(AmOpcode.STORE_WORD, window, PredefinedType.LONG, Op.NO_OP, offset, value);
        channel().push();
    }

    /**
     * Completes the operations so far locally, and signals so that the target sees the word only after them. Behind
     * messages the signal is a message too, which saves waiting for their reply.
     */
    public void signalAfterOperations(long offset, long value) {
        if (channel == null) {
            UnsafeMemory.putLongRelease(control + offset, value);
        } else {
            channel().completeLocally();
            channel.tell(AmOpcode.STORE_WORD, window, offset, value);
            if (dynamic) {
                // The call that ends the epoch has to report an operation that the target refuses.
                channel.complete();
            }
        }
    }
}
