package io.oriel.peer;

import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.progress.WaitScope;
import io.oriel.window.state.WindowStateLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Atomic access to the fields of one peer's window state, at the offsets of {@link WindowStateLayout}. It uses the CPU's
 * atomics if the state is mapped, and active messages otherwise. So each synchronisation protocol is written only once.
 * Any thread may call it.
 *
 * @param address where the state is mapped in this process, or 0 if it is reached through the endpoint
 */
public record WindowStateAccess(
        long address, WaitScope window, @Nullable AmEndpoint endpoint) {
    /** When a store reaches the peer, and how it is ordered with this rank's earlier operations on the peer. */
    public enum Ordering {
        /** The store is sent at once. It is not ordered with RMA reads and writes that are in flight. */
        IMMEDIATE,

        /** Nobody waits for the store, so a remote one travels with the next batch. */
        DEFERRED,

        /** The store follows the earlier operations in their batch, which asks for a reply. The caller completes them. */
        WITH_OPERATIONS,

        /** The earlier operations are first completed locally, and the peer sees the store only after all of them. */
        AFTER_OPERATIONS
    }

    public long load(long offset) {
        return address != 0 ? UnsafeMemory.getLongVolatile(address + offset) : fetchAndAdd(offset, 0);
    }

    public long fetchAndAdd(long offset, long delta) {
        return address != 0
                ? UnsafeMemory.getAndAddLong(address + offset, delta)
                : call(AmOpcode.STATE_FETCH_ADD, offset, delta, 0);
    }

    /** Stores a value if the field is as expected, and returns the field's old value either way. */
    public long compareAndSwap(long offset, long expected, long value) {
        return address != 0
                ? UnsafeMemory.compareAndExchangeLong(address + offset, expected, value)
                : call(AmOpcode.STATE_COMPARE_SWAP, offset, expected, value);
    }

    public long swap(long offset, long value) {
        return address != 0
                ? UnsafeMemory.getAndSetLong(address + offset, value)
                : call(AmOpcode.STATE_SWAP, offset, value, 0);
    }

    /**
     * Stores a field that only this rank writes. If operations go by active message, a store that is ordered with them is
     * an active message too, even if the state is mapped. That saves waiting for their reply.
     */
    public void store(long offset, long value, Ordering ordering) {
        if (endpoint == null || (address != 0 && (ordering == Ordering.IMMEDIATE || ordering == Ordering.DEFERRED))) {
            UnsafeMemory.putLongRelease(address + offset, value);
        } else {
            storeByMessage(endpoint.forWindow(window), offset, value, ordering);
        }
    }

    /**
     * Orders all earlier operations on the peer before the atomic update that follows. A remote update is an active
     * message, and those are handled in order, so only RMA transfers have to be waited for. An update of mapped state is
     * a CPU atomic, so then everything has to be complete first.
     */
    public void orderOperationsBeforeNextUpdate() {
        if (endpoint != null && address == 0) {
            endpoint.forWindow(window).rmaOps().await();
        } else if (endpoint != null) {
            endpoint.forWindow(window).complete();
        }
    }

    private void storeByMessage(AmEndpoint to, long offset, long value, Ordering ordering) {
        if (ordering == Ordering.AFTER_OPERATIONS) {
            to.completeLocally();
        } else if (ordering == Ordering.WITH_OPERATIONS) {
            to.rmaOps().await();
        }
        if (ordering == Ordering.IMMEDIATE || ordering == Ordering.AFTER_OPERATIONS) {
            to.sendOneWay(AmOpcode.STATE_STORE, window.id(), offset, value);
        } else {
            to.append(AmOpcode.STATE_STORE, window.id(), PredefinedType.LONG, Op.NO_OP, offset, value);
        }
        if (ordering == Ordering.WITH_OPERATIONS) {
            to.sendBatch();
        }
    }

    private long call(AmOpcode opcode, long offset, long first, long second) {
        return Objects.requireNonNull(endpoint).forWindow(window).call(opcode, window.id(), offset, first, second);
    }
}
