package io.oriel.peer;

import io.oriel.am.AmOpcode;
import io.oriel.am.TargetChannel;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.transport.AtomicCapabilities.Operation;
import io.oriel.transport.RemoteMemory;
import io.oriel.window.state.WindowStateLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Atomic access to the fields of one peer's window state, at the offsets of {@link WindowStateLayout}. It uses the CPU's
 * atomics if the state is mapped, and otherwise active messages or the network's atomics. So each synchronisation protocol is written only once.
 * Any thread may call it.
 *
 * @param address where the state is mapped in this process, or 0 if it is reached through the channel
 * @param memory the state for the network's atomics, or null if active messages carry the updates
 */
public record WindowStateAccess(
        long address,
        @Nullable TargetChannel channel,
        @Nullable RemoteMemory memory) {
    /** When a store reaches the peer, and how it is ordered with this rank's earlier operations on the peer. */
    public enum Ordering {
        /** The store is sent at once. It is not ordered with RMA reads and writes that are in flight. */
        IMMEDIATE,

        /** Nobody waits for the store, so a remote one travels with the next batch, or is an atomic that is only started. */
        DEFERRED,

        /** The store follows the earlier operations in their batch, which asks for a reply. The caller completes them. */
        WITH_OPERATIONS
    }

    public long load(long offset) {
        return address != 0 ? UnsafeMemory.getLongVolatile(address + offset) : fetchAndAdd(offset, 0);
    }

    public long fetchAndAdd(long offset, long delta) {
        return address != 0
                ? UnsafeMemory.getAndAddLong(address + offset, delta)
                : call(AmOpcode.STATE_FETCH_ADD, Operation.ADD, offset, delta, 0);
    }

    /** Stores a value if the field is as expected, and returns the field's old value either way. */
    public long compareAndSwap(long offset, long expected, long value) {
        return address != 0
                ? UnsafeMemory.compareAndExchangeLong(address + offset, expected, value)
                : call(AmOpcode.STATE_COMPARE_SWAP, Operation.COMPARE_AND_SWAP, offset, expected, value);
    }

    public long swap(long offset, long value) {
        return address != 0
                ? UnsafeMemory.getAndSetLong(address + offset, value)
                : call(AmOpcode.STATE_SWAP, Operation.SWAP, offset, value, 0);
    }

    /**
     * Stores a field that only this rank writes. If operations go by active message, a store that is ordered with them is
     * an active message too, even if the state is mapped. That saves waiting for their reply.
     */
    public void store(long offset, long value, Ordering ordering) {
        if (channel == null || (address != 0 && (ordering == Ordering.IMMEDIATE || ordering == Ordering.DEFERRED))) {
            UnsafeMemory.putLongRelease(address + offset, value);
        } else if (memory != null && ordering == Ordering.DEFERRED) {
            channel.rmaOps().store(memory, offset, value);
        } else {
            storeByMessage(channel, offset, value, ordering);
        }
    }

    /**
     * Orders all earlier operations on the peer before the atomic update that follows. A remote update is an active
     * message, and those are handled in order, so only RMA transfers have to be waited for. Any other update is
     * an atomic of the CPU or the network, so then everything has to be complete first.
     */
    public void orderOperationsBeforeNextUpdate() {
        if (channel != null && address == 0 && memory == null) {
            channel.orderBeforeNextMessage();
        } else if (channel != null) {
            channel.complete();
        }
    }

    private static void storeByMessage(TargetChannel to, long offset, long value, Ordering ordering) {
        switch (ordering) {
            case IMMEDIATE -> to.sendOneWay(AmOpcode.STATE_STORE, offset, value);
            case DEFERRED -> to.appendUnawaited(AmOpcode.STATE_STORE, offset, value);
            case WITH_OPERATIONS -> {
                to.orderBeforeNextMessage();
                to.append(AmOpcode.STATE_STORE, PredefinedType.LONG, Op.NO_OP, offset, value);
                to.sendBatch();
            }
        }
    }

    private long call(AmOpcode opcode, Operation atomic, long offset, long first, long second) {
        TargetChannel to = Objects.requireNonNull(channel);
        if (memory == null) {
            return to.call(opcode, PredefinedType.LONG, Op.NO_OP, offset, first, second);
        }
        try {
            return to.rmaOps()
                    .call(memory, atomic, offset, atomic == Operation.COMPARE_AND_SWAP ? second : first, first);
        } catch (OrielException e) {
            // Nobody knows whether the lock's word has changed, so other ranks might wait for it for ever.
            to.core().failure().record(e);
            throw e;
        }
    }
}
