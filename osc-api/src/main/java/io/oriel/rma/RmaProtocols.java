package io.oriel.rma;

import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.ops.Op;
import io.oriel.peer.ConfinedGetHint;
import io.oriel.peer.PeerProtocols;
import io.oriel.peer.PeerTable;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WindowStats;
import io.oriel.transport.AtomicCapabilities;

/**
 * Runs an operation on one range of a target, with the {@link PeerProtocols} that have been chosen for that target. A put
 * or get goes by {@link SharedMemoryProtocol} if the range is mapped, and otherwise by {@link RemoteMemoryProtocol}. An
 * accumulate also depends on the type and the alignment of its elements.
 */
public final class RmaProtocols {
    private final WindowStats stats;
    private final ConfinedGetHint confinedGetHint;
    private final AtomicityMode mode;
    final LocalAccumulator accumulator;
    final ShortAmProtocol shortAm;
    private final SharedMemoryProtocol sharedMemory;
    private final RemoteMemoryProtocol remoteMemory;
    private final GetModifyPutProtocol getModifyPut;
    private final NetworkAtomicProtocol networkAtomics;

    public RmaProtocols(
            PeerTable peers,
            AtomicityMode mode,
            LocalAccumulator accumulator,
            AtomicCapabilities atomics,
            IdleStrategy idleStrategy) {
        stats = peers.stats();
        confinedGetHint = peers.confinedGetHint();
        this.mode = mode;
        this.accumulator = accumulator;
        shortAm = new ShortAmProtocol(stats, confinedGetHint);
        sharedMemory = new SharedMemoryProtocol(accumulator);
        remoteMemory = new RemoteMemoryProtocol();
        getModifyPut = new GetModifyPutProtocol(remoteMemory, idleStrategy);
        networkAtomics = new NetworkAtomicProtocol(atomics);
    }

    boolean emulatesAtOrigin() {
        return mode.emulatesAtOrigin();
    }

    /** Starts an operation whose displacement is the byte {@code offset} in the window. */
    void perform(RmaDescriptor descriptor, WindowPeer target, TargetRange range, long offset) {
        if (descriptor.kind == RmaOp.ACCUMULATE || descriptor.kind == RmaOp.COMPARE_AND_SWAP) {
            descriptor.range = range;
            descriptor.offset = offset;
            update(descriptor, target);
        } else if (range.mappedAddress() != 0) {
            SharedMemoryProtocol.copy(descriptor, descriptor.targetCursorAt(range.address(offset), 0));
            stats.count(descriptor.statsKind(), DataPath.MAPPED, target.rank(), descriptor.bytes());
        } else {
            DataPath path = remoteMemory.copy(descriptor, target, range, descriptor.targetCursorAt(offset, 0));
            stats.count(descriptor.statsKind(), path, target.rank(), descriptor.bytes());
        }
        if (range.mappedAddress() == 0 && !descriptor.isBlock) {
            awaitCallScopedBuffers(descriptor, target);
        }
    }

    /** Nothing can keep a confined arena open, so a call waits until its operation no longer needs such a buffer. */
    void awaitCallScopedBuffers(RmaDescriptor descriptor, WindowPeer target) {
        if (descriptor.incoming > 0 && descriptor.result.isCallScoped()) {
            target.channel().completeLocally();
            if (descriptor.result.isConfined()) {
                confinedGetHint.onBlockingFetch();
            }
        } else if (descriptor.kind == RmaOp.PUT && descriptor.origin.isCallScoped()) {
            target.channel().rmaOps().awaitBuffers();
        }
    }

    /**
     * Starts an accumulate in fragments that each have one protocol. A fragment ends where the origin's data ends,
     * after which the operation only fetches, or where the integers' alignment changes.
     */
    private void update(RmaDescriptor descriptor, WindowPeer target) {
        long address = target.base() + descriptor.offset;
        boolean alignmentMatters = descriptor.element.isAtomicInteger() && mode.integersAreLockFree();
        for (long position = 0, end = descriptor.bytes(); position < end; ) {
            boolean updates = position < descriptor.outgoing;
            Op op = updates ? descriptor.op : Op.NO_OP;
            long bytes = (updates ? descriptor.outgoing : end) - position;
            boolean words = false;
            if (alignmentMatters) {
                Cursor elements = descriptor.targetCursorAt(address, position);
                words = isAligned(elements.offset(), descriptor.element);
                bytes = equallyAligned(elements, descriptor.element, bytes);
            }
            AccumulateProtocol protocol =
                    words ? forAlignedIntegers(descriptor, target, op) : forOtherElements(descriptor.range);
            protocol.update(descriptor, target, op, position, bytes);
            if (position == 0 && stats.isEnabled()) {
                count(descriptor, target, protocol, address);
            }
            position += bytes;
        }
    }

    /** Counts an accumulate under the data path that its first fragment took. */
    private void count(RmaDescriptor descriptor, WindowPeer target, AccumulateProtocol protocol, long address) {
        DataPath path = protocol.equals(sharedMemory)
                ? DataPath.MAPPED
                : protocol.equals(networkAtomics) ? DataPath.FABRIC : DataPath.MESSAGE;
        boolean isNative = path == DataPath.MAPPED
                ? accumulator.usesAtomics(
                        descriptor.element,
                        descriptor.targetCursorAt(address, 0).offset(),
                        descriptor.bytes())
                : path == DataPath.FABRIC && networkAtomics.networkOperation(descriptor, descriptor.op) != null;
        stats.countAtomic(descriptor.statsKind(), path, target.rank(), descriptor.bytes(), isNative);
    }

    private AccumulateProtocol forOtherElements(TargetRange range) {
        return range.mappedAddress() != 0 ? sharedMemory : mode.emulatesAtOrigin() ? getModifyPut : remoteMemory;
    }

    /** A network atomic after unacknowledged messages would have to wait for them to keep the order, so it joins them. */
    private AccumulateProtocol forAlignedIntegers(RmaDescriptor descriptor, WindowPeer target, Op op) {
        if (target.protocols().atomics() == PeerProtocols.NetworkAtomics.ALWAYS) {
            return networkAtomics;
        }
        if (descriptor.range.mappedAddress() != 0) {
            return sharedMemory;
        }
        boolean fetchesOneInteger = target.protocols().atomics() == PeerProtocols.NetworkAtomics.FOR_FETCHES
                && descriptor.incoming > 0
                && descriptor.isOneElement()
                && target.channel().isAcknowledged()
                && networkAtomics.networkOperation(descriptor, op) != null;
        return fetchesOneInteger ? networkAtomics : remoteMemory;
    }

    /** Returns how many of the next bytes belong to integers that are all aligned, or all misaligned. */
    private static long equallyAligned(Cursor elements, PredefinedType type, long most) {
        boolean aligned = isAligned(elements.offset(), type);
        long bytes = 0;
        while (bytes < most && isAligned(elements.offset(), type) == aligned) {
            long segment = elements.length() * (isAligned(elements.stride(), type) ? elements.blocks() : 1);
            elements.advance(segment);
            bytes += segment;
        }
        return Math.min(bytes, most);
    }

    private static boolean isAligned(long address, PredefinedType type) {
        return (address & (type.trueExtent() - 1)) == 0;
    }
}
