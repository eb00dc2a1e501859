package io.oriel.peer;

import io.oriel.Epoch;
import io.oriel.am.DeferredErrors;
import io.oriel.am.ErrorSink;
import io.oriel.am.RmaRequest;
import io.oriel.am.TargetChannel;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.RemoteMemory;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One rank of a window, as a target of this rank's operations. It says how the peer's memory is reached, checks ranges
 * against the peer's size, and collects the deferred errors of operations on it. Memory that is mapped is reached by
 * address, and any other through a {@link TargetChannel}. Each context of the window has a peer of its own for
 * such a rank, with its own channel and keys.
 */
public final class WindowPeer {
    private static final VarHandle IN_ACCESS_EPOCH;

    static {
        try {
            IN_ACCESS_EPOCH = MethodHandles.lookup().findVarHandle(WindowPeer.class, "inAccessEpoch", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("WindowPeer has no field inAccessEpoch", e);
        }
    }

    private final int rank;
    private final int worldRank;

    private final Access access;
    private final @Nullable TargetChannel channel;

    /** The window's own peer for the rank, which may be this one. Only that peer knows the epoch. */
    private final WindowPeer windowPeer;

    private final @Nullable RemoteKeyCache keyCache;
    private final boolean dynamic;
    private final WindowStateAccess state;
    private final WindowStateAccess locks;
    private final DeferredErrors errors = new DeferredErrors();

    /** A request whose operation succeeded within its call. It is kept so that the next request allocates nothing. */
    private final AtomicReference<@Nullable RmaRequest> spareRequest = new AtomicReference<>();

    // These fields repeat parts of the access, which saves the fast paths one load.
    private final long size;
    private final long unit;
    private final long mappedAddress;
    private final long stateAddress;

    private final int maxShortBytes;

    /** The largest displacement within the window. */
    private final long last;

    /** The largest displacement if the window is mapped, and otherwise -1. */
    private final long lastMapped;

    /**
     * Whether a lock or a post allows operations on this peer. One thread may wait for the post and another then access
     * the peer, so the field is stored with release and loaded with acquire.
     */
    @SuppressWarnings("UnusedVariable") // The field is read through its handle.
    private boolean inAccessEpoch;

    /** How this rank has locked the peer. The window's epoch state defines the values, and 0 means not at all. */
    private byte lockState;

    /** The object that {@code lock} returns for this peer. It is kept so that locking allocates nothing. */
    private @Nullable Epoch lockEpoch;

    /**
     * How a peer is reached.
     *
     * @param base the address of its window in its own process, which decides what elements are aligned
     * @param stateAddress the address of its window state in this process, or 0. It is not 0 if the range is mapped
     * @param atomics its window for the network's atomics, or null if this rank does not use them on it
     * @param stateAtomics its window state for the network's atomics, or null if its locks do not use them
     */
    public record Access(
            long unit,
            long base,
            TargetRange range,
            long stateAddress,
            @Nullable RemoteMemory atomics,
            @Nullable RemoteMemory stateAtomics,
            PeerProtocols protocols) {
        /** Tells whether loads, stores and the CPU's atomics are enough for every operation. */
        boolean isAllMapped() {
            return range.mappedAddress() != 0 && atomics == null;
        }
    }

    WindowPeer(
            int rank, int worldRank, Access access, @Nullable TargetChannel channel, @Nullable WindowPeer windowPeer) {
        this.rank = rank;
        this.worldRank = worldRank;
        this.windowPeer = windowPeer == null ? this : windowPeer;
        this.access = access;
        this.size = access.range().end();
        this.unit = access.unit();
        this.mappedAddress = access.range().mappedAddress();
        this.last = size / unit;
        this.lastMapped = mappedAddress != 0 ? last : -1;
        this.stateAddress = access.stateAddress();
        this.channel = channel;
        maxShortBytes = access.protocols().maxShortBytes();
        state = new WindowStateAccess(stateAddress, channel, null);
        locks = access.stateAtomics() == null ? state : new WindowStateAccess(0, channel, access.stateAtomics());
        dynamic = access.range().isAmOnly();
        keyCache = dynamic ? new RemoteKeyCache() : null;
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

    public PeerProtocols protocols() {
        return access.protocols();
    }

    public WindowPeer windowPeer() {
        return windowPeer;
    }

    /** Returns what is known of the regions that the peer has attached to a dynamic window. */
    public RemoteKeyCache keyCache() {
        return Objects.requireNonNull(keyCache);
    }

    public RemoteMemory atomics() {
        return Objects.requireNonNull(access.atomics());
    }

    /** Tells whether a put or get of that many bytes goes as one short active message. */
    public boolean isShort(long bytes) {
        return bytes <= maxShortBytes;
    }

    /** Tells whether a block at a displacement is not empty, lies in the window, and is mapped. */
    public boolean isMappedBlock(long displacement, long bytes) {
        return isWithin(lastMapped, displacement, bytes);
    }

    /**
     * Tells whether a block at a displacement is not empty, lies in the window, and can go as one short active message.
     */
    public boolean isShortAmBlock(long displacement, long bytes) {
        return isShort(bytes) && isBlock(displacement, bytes);
    }

    /** Tells whether a block at a displacement is not empty, and lies in the window. */
    public boolean isBlock(long displacement, long bytes) {
        return isWithin(last, displacement, bytes);
    }

    private boolean isWithin(long limit, long displacement, long bytes) {
        // One branch checks all four conditions. A later term can overflow only if an earlier one is negative.
        return (displacement | (limit - displacement) | (bytes - 1) | (size - displacement * unit - bytes)) >= 0;
    }

    /** Returns the address in this process of a displacement within the peer's mapped window. */
    public long address(long displacement) {
        return mappedAddress + displacement * unit;
    }

    /** Returns the address of the peer's window in this process, or 0 if it is not mapped. */
    public long mappedAddress() {
        return mappedAddress;
    }

    /** Returns the address of the peer's window state in this process, or 0 if it is not mapped. */
    public long stateAddress() {
        return stateAddress;
    }

    /** Returns the access to the peer's window state, on which the synchronisation protocols run. */
    public WindowStateAccess state() {
        return state;
    }

    /** Returns the access to the words of the peer's locks. They must never be updated through {@link #state}. */
    public WindowStateAccess locks() {
        return locks;
    }

    /** Tells whether any operation on the peer needs more than loads, stores and the CPU's atomics. */
    public boolean hasChannel() {
        return channel != null;
    }

    public TargetChannel channel() {
        return Objects.requireNonNull(channel);
    }

    /** Returns the failures of this rank's operations on the peer that no call has reported yet. */
    public DeferredErrors errors() {
        return errors;
    }

    /** Returns the sink for an operation's failure, which is its request if it has one. */
    public ErrorSink errors(@Nullable RmaRequest request) {
        return request != null ? request : errors;
    }

    AtomicReference<@Nullable RmaRequest> spareRequest() {
        return spareRequest;
    }

    /**
     * Tells whether the window is dynamic. Only the peer then knows which addresses are valid, so it may refuse an
     * operation.
     */
    public boolean isDynamic() {
        return dynamic;
    }

    public boolean isInAccessEpoch() {
        return (boolean) IN_ACCESS_EPOCH.getAcquire(this);
    }

    public void setInAccessEpoch(boolean open) {
        IN_ACCESS_EPOCH.setRelease(this, open);
    }

    public byte lockState() {
        return lockState;
    }

    public void setLockState(byte state) {
        lockState = state;
    }

    public @Nullable Epoch lockEpoch() {
        return lockEpoch;
    }

    public void setLockEpoch(Epoch epoch) {
        lockEpoch = epoch;
    }

    /**
     * Returns the byte offset of a displacement, after checking that the bytes {@code [low, high)} from there are in
     * the window.
     */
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
        if (access.stateAtomics() != null) {
            access.stateAtomics().close();
        }
        if (keyCache != null) {
            keyCache.clear();
        }
    }
}
