package io.oriel.peer;

import io.oriel.am.AmEndpoint;
import io.oriel.am.DeferredErrors;
import io.oriel.am.ErrorSink;
import io.oriel.am.RmaRequest;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.WaitScope;
import io.oriel.transport.RemoteMemory;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One rank of a window, as this rank reaches it: by address where it can, and through a channel where it cannot. */
public final class WindowPeer {
    private static final VarHandle IN_ACCESS_EPOCH;

    static {
        try {
            IN_ACCESS_EPOCH = MethodHandles.lookup().findVarHandle(WindowPeer.class, "open", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Target has no field open", e);
        }
    }

    private final int rank;
    private final int worldRank;
    private final WaitScope window;
    private final Access access;
    private final @Nullable AmEndpoint endpoint;
    private final boolean dynamic;
    private final WindowStateAccess state;
    private final DeferredErrors errors = new DeferredErrors();

    /** A request whose operation succeeded within its call, kept so that the next one allocates nothing. */
    private final AtomicReference<@Nullable RmaRequest> spareRequest = new AtomicReference<>();

    // What the fast paths need of the way, one load nearer.
    private final long size;
    private final long unit;
    private final long mappedAddress;
    private final long stateAddress;

    /** The largest displacement within the window. */
    private final long last;

    /** The same if the window is mapped, and otherwise -1. */
    private final long lastMapped;

    /** Whether a lock or a post lets operations in. One thread may wait for the post, and another then use the target. */
    @SuppressWarnings("UnusedVariable") // It is read through its handle.
    private boolean inAccessEpoch;

    /**
     * How a rank is reached.
     *
     * @param base where its window starts in its own process, which decides what is aligned
     * @param stateAddress the address of its control block, or 0; not 0 if the span is mapped
     * @param atomics its window for the fabric's atomics, if this rank uses them on it
     */
    public record Access(
            long unit,
            long base,
            TargetRange range,
            long stateAddress,
            @Nullable RemoteMemory atomics) {
        /** Tells whether loads, stores and the CPU's atomics do for everything. */
        boolean isAllMapped() {
            return range.mappedAddress() != 0 && atomics == null;
        }
    }

    WindowPeer(int rank, int worldRank, WaitScope window, Access access, @Nullable AmEndpoint endpoint) {
        this.rank = rank;
        this.worldRank = worldRank;
        this.window = window;
        this.access = access;
        this.size = access.range().end();
        this.unit = access.unit();
        this.mappedAddress = access.range().mappedAddress();
        this.last = size / unit;
        this.lastMapped = mappedAddress != 0 ? last : -1;
        this.stateAddress = access.stateAddress();
        this.endpoint = endpoint;
        state = new WindowStateAccess(stateAddress, window, endpoint);
        this.dynamic = access.range().equals(TargetRange.AM_ONLY);
    }

    public int rank() {
        return rank;
    }

    public int worldRank() {
        return worldRank;
    }

    public TargetRange range() {
        return access.range();
    }

    public long unit() {
        return unit;
    }

    public long base() {
        return access.base();
    }

    public boolean hasAtomics() {
        return access.atomics() != null;
    }

    public RemoteMemory atomics() {
        return Objects.requireNonNull(access.atomics());
    }

    /** Tells whether its window is of known size and not mapped, so that an order can name a place in it. */
    public boolean needsActiveMessages() {
        return mappedAddress == 0 && access.range().memory() != null;
    }

    /** Tells whether there are bytes, and that many from a displacement are in range and mapped. */
    public boolean isMappedBlock(long displacement, long bytes) {
        return isWithin(lastMapped, displacement, bytes);
    }

    /** Tells whether there are bytes, and that many from a displacement are in range and fit one order. */
    public boolean isShortAmBlock(long displacement, long bytes) {
        return needsActiveMessages() && bytes <= AmEndpoint.MAX_SHORT_BYTES && isWithin(last, displacement, bytes);
    }

    private boolean isWithin(long limit, long displacement, long bytes) {
        // One branch for all: a later term can overflow only if an earlier one is negative.
        return (displacement | (limit - displacement) | (bytes - 1) | (size - displacement * unit - bytes)) >= 0;
    }

    /** Returns where a displacement within its mapped window is in this process. */
    public long address(long displacement) {
        return mappedAddress + displacement * unit;
    }

    /** Returns the address of its window in this process, or 0. */
    public long mappedAddress() {
        return mappedAddress;
    }

    /** Returns the address of its control block in this process, or 0. */
    public long stateAddress() {
        return stateAddress;
    }

    /** Returns the access to the peer's window state, on which the synchronisation protocols run. */
    public WindowStateAccess state() {
        return state;
    }

    /** Tells whether anything needs more than loads, stores and the CPU's atomics. */
    public boolean hasEndpoint() {
        return endpoint != null;
    }

    public AmEndpoint endpoint() {
        return Objects.requireNonNull(endpoint).forWindow(window);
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

    public boolean isInAccessEpoch() {
        return (boolean) IN_ACCESS_EPOCH.getAcquire(this);
    }

    public void setInAccessEpoch(boolean open) {
        IN_ACCESS_EPOCH.setRelease(this, open);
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

    void closeRemoteMemory() {
        access.range().close();
        if (access.atomics() != null) {
            access.atomics().close();
        }
    }
}
