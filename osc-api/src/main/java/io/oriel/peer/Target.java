package io.oriel.peer;

import io.oriel.channel.Channel;
import io.oriel.channel.Faults;
import io.oriel.channel.Order;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Raw;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One rank of a window, as this rank reaches it: by address where it can, and through a channel where it cannot. */
public final class Target {
    private final int rank;
    private final int process;
    private final long window;
    private final long size;
    private final long unit;
    private final Span span;
    private final long mapped;
    private final long control;
    private final @Nullable Channel channel;
    private final Faults faults;

    /** Whether a lock or a post lets operations in. Set by the epochs; the program orders its threads' calls. */
    private boolean open;

    /**
     * @param control the address of its control block, or 0; not 0 if the span is mapped
     * @param channel null if both are mapped
     */
    Target(
            int rank,
            int process,
            long window,
            long unit,
            Span span,
            long control,
            @Nullable Channel channel,
            Faults faults) {
        this.rank = rank;
        this.process = process;
        this.window = window;
        this.size = span.end();
        this.unit = unit;
        this.span = span;
        this.mapped = span.mapped();
        this.control = control;
        this.channel = channel;
        this.faults = faults;
    }

    public int rank() {
        return rank;
    }

    public int process() {
        return process;
    }

    public Span span() {
        return span;
    }

    /** Returns the address of its window in this process, or 0. */
    public long mapped() {
        return mapped;
    }

    /** Returns the address of its control block in this process, or 0. */
    public long control() {
        return control;
    }

    public boolean hasChannel() {
        return channel != null;
    }

    public Channel channel() {
        return Objects.requireNonNull(channel);
    }

    public boolean isOpen() {
        return open;
    }

    public void setOpen(boolean open) {
        this.open = open;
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

    public long readWord(long offset) {
        return control != 0 ? Raw.getLongVolatile(control + offset) : addWord(offset, 0);
    }

    /** Adds to a word of the control block, and returns its old value. */
    public long addWord(long offset, long delta) {
        return control != 0
                ? Raw.getAndAddLong(control + offset, delta)
                : channel().updateWord(Order.ADD_WORD, window, offset, delta, 0, faults);
    }

    /** Swaps a word of the control block if it is as expected, and returns its old value. */
    public long swapWord(long offset, long expected, long value) {
        return control != 0
                ? Raw.compareAndExchangeLong(control + offset, expected, value)
                : channel().updateWord(Order.SWAP_WORD, window, offset, expected, value, faults);
    }

    /** Stores a word of the control block that only this rank writes, and that the target's program will poll. */
    public void signal(long offset, long value) {
        if (control != 0) {
            Raw.putLongRelease(control + offset, value);
        } else {
            channel().storeWord(window, offset, value);
        }
    }

    /**
     * Completes the operations so far locally, and signals so that the target sees the word only after them. Behind
     * messages the signal is a message too, which saves waiting for their reply.
     */
    public void signalAfterOperations(long offset, long value) {
        if (channel == null) {
            Raw.putLongRelease(control + offset, value);
        } else {
            channel.completeLocally();
            channel.storeWord(window, offset, value);
        }
    }
}
