package io.oriel.rdma.ofi;

import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ofi.FabricAbi.FiIoc;
import io.oriel.rdma.ofi.FabricAbi.FiMsg;
import io.oriel.rdma.ofi.FabricAbi.FiMsgAtomic;
import io.oriel.rdma.ofi.FabricAbi.FiMsgRma;
import io.oriel.rdma.ofi.FabricAbi.FiOpsAtomic;
import io.oriel.rdma.ofi.FabricAbi.FiOpsMsg;
import io.oriel.rdma.ofi.FabricAbi.FiOpsRma;
import io.oriel.rdma.ofi.FabricAbi.FiRmaIoc;
import io.oriel.rdma.ofi.FabricAbi.FiRmaIov;
import io.oriel.rdma.ofi.FabricAbi.FidEp;
import java.lang.foreign.MemorySegment;

/**
 * The libfabric calls that start operations. Each returns 0 or a negated error number. The provider reads the structs
 * only during a call, so all calls share one of each. The caller holds the worker's lock.
 */
final class DataTransferCalls {
    /** The offset of an atomic's results in its {@link TxEntry}'s buffer. The operands are at the start. */
    static final int RESULTS = OfiAtomics.MAX_BYTES;

    static final long DELIVERED = FabricAbi.FI_COMPLETION | FabricAbi.FI_DELIVERY_COMPLETE;

    private final long endpoint;
    private final long buffersDescriptor;
    private final MemorySegment inject;
    private final MemorySegment send;
    private final MemorySegment read;
    private final MemorySegment write;
    private final MemorySegment update;
    private final MemorySegment fetch;
    private final MemorySegment compare;
    private final long message;
    private final long transfer;
    private final long atomic;
    private final long descriptor;
    private final long remote;

    // Each of these is a struct fi_ioc, which has the same layout as a struct iovec.
    private final long local;
    private final long compared;
    private final long results;

    /**
     * Creates the calls.
     *
     * @param buffersDescriptor the memory descriptor of the entries' own buffers
     */
    DataTransferCalls(OfiResources owner, boolean atomics, long buffersDescriptor) {
        this.buffersDescriptor = buffersDescriptor;
        endpoint = owner.transmitter();
        inject = Libfabric.method(endpoint, FidEp.MSG, FiOpsMsg.INJECT);
        send = Libfabric.method(endpoint, FidEp.MSG, FiOpsMsg.SENDMSG);

        read = Libfabric.method(endpoint, FidEp.RMA, FiOpsRma.READMSG);
        write = Libfabric.method(endpoint, FidEp.RMA, FiOpsRma.WRITEMSG);
        update = atomics ? Libfabric.method(endpoint, FidEp.ATOMIC, FiOpsAtomic.WRITEMSG) : MemorySegment.NULL;
        fetch = atomics ? Libfabric.method(endpoint, FidEp.ATOMIC, FiOpsAtomic.READWRITEMSG) : MemorySegment.NULL;
        compare = atomics ? Libfabric.method(endpoint, FidEp.ATOMIC, FiOpsAtomic.COMPWRITEMSG) : MemorySegment.NULL;
        descriptor = owner.allocate(Long.BYTES);
        remote = owner.allocate(Math.max(FiRmaIov.BYTES, FiRmaIoc.BYTES));
        local = owner.allocate(FiIoc.BYTES);
        compared = owner.allocate(FiIoc.BYTES);
        results = owner.allocate(FiIoc.BYTES);

        message = owner.allocate(FiMsg.BYTES);
        UnsafeMemory.putLong(message + FiMsg.MSG_IOV, local);
        UnsafeMemory.putLong(message + FiMsg.DESC, descriptor);
        UnsafeMemory.putLong(message + FiMsg.IOV_COUNT, 1);

        transfer = owner.allocate(FiMsgRma.BYTES);
        UnsafeMemory.putLong(transfer + FiMsgRma.MSG_IOV, local);
        UnsafeMemory.putLong(transfer + FiMsgRma.DESC, descriptor);
        UnsafeMemory.putLong(transfer + FiMsgRma.IOV_COUNT, 1);
        UnsafeMemory.putLong(transfer + FiMsgRma.RMA_IOV, remote);
        UnsafeMemory.putLong(transfer + FiMsgRma.RMA_IOV_COUNT, 1);

        atomic = owner.allocate(FiMsgAtomic.BYTES);
        UnsafeMemory.putLong(atomic + FiMsgAtomic.MSG_IOV, local);
        UnsafeMemory.putLong(atomic + FiMsgAtomic.DESC, descriptor);
        UnsafeMemory.putLong(atomic + FiMsgAtomic.IOV_COUNT, 1);
        UnsafeMemory.putLong(atomic + FiMsgAtomic.RMA_IOV, remote);
        UnsafeMemory.putLong(atomic + FiMsgAtomic.RMA_IOV_COUNT, 1);
    }

    /** Sends a message with {@code fi_inject}, which copies it and reports no completion. */
    long inject(OfiPeer peer, long address, int bytes) {
        return NativeCalls.call(inject, endpoint, address, bytes, peer.address, 0, 0);
    }

    /** Sends the start of the entry's buffer. */
    long send(OfiPeer peer, TxEntry entry, int bytes, long flags) {
        range(local, entry.buffer(), bytes);
        UnsafeMemory.putLong(descriptor, buffersDescriptor);
        UnsafeMemory.putLong(message + FiMsg.ADDR, peer.address);
        UnsafeMemory.putLong(message + FiMsg.CONTEXT, entry.context);
        return NativeCalls.call(send, endpoint, message, flags);
    }

    /** Starts the next fragment of a read or write. */
    long transfer(OfiPeer peer, TxEntry entry, long bytes) {
        return transfer(peer, entry, entry.write, entry.address, entry.descriptor, entry.remote, bytes);
    }

    /** Reads the last byte of the entry's write back. The device answers only once the write's data is in memory. */
    long readBack(OfiPeer peer, TxEntry entry) {
        return transfer(peer, entry, false, entry.buffer(), buffersDescriptor, entry.remote + entry.bytes - 1, 1);
    }

    private long transfer(
            OfiPeer peer, TxEntry entry, boolean writes, long here, long hereDescriptor, long there, long bytes) {
        range(local, here, bytes);
        UnsafeMemory.putLong(descriptor, hereDescriptor);
        UnsafeMemory.putLong(remote + FiRmaIov.ADDR, there);
        UnsafeMemory.putLong(remote + FiRmaIov.LEN, bytes);
        UnsafeMemory.putLong(remote + FiRmaIov.KEY, entry.key);
        UnsafeMemory.putLong(transfer + FiMsgRma.ADDR, peer.address);
        UnsafeMemory.putLong(transfer + FiMsgRma.CONTEXT, entry.context);
        return writes
                ? NativeCalls.call(write, endpoint, transfer, DELIVERED)
                : NativeCalls.call(read, endpoint, transfer, FabricAbi.FI_COMPLETION);
    }

    /** Starts an atomic whose operands are in the entry's buffer. */
    long atomic(OfiPeer peer, TxEntry entry, int op, int datatype, int width, int words) {
        range(local, entry.buffer(), words);
        UnsafeMemory.putLong(descriptor, buffersDescriptor);
        UnsafeMemory.putLong(remote + FiRmaIoc.ADDR, entry.remote);
        UnsafeMemory.putLong(remote + FiRmaIoc.COUNT, words);
        UnsafeMemory.putLong(remote + FiRmaIoc.KEY, entry.key);
        UnsafeMemory.putLong(atomic + FiMsgAtomic.ADDR, peer.address);
        UnsafeMemory.putInt(atomic + FiMsgAtomic.DATATYPE, datatype);
        UnsafeMemory.putInt(atomic + FiMsgAtomic.OP, op);
        UnsafeMemory.putLong(atomic + FiMsgAtomic.CONTEXT, entry.context);
        if (entry.resultBytes == 0) {
            return NativeCalls.call(update, endpoint, atomic, DELIVERED);
        }
        range(results, entry.buffer() + RESULTS, words);
        if (op != FabricAbi.FI_CSWAP) {
            return NativeCalls.call(fetch, endpoint, atomic, results, descriptor, 1, DELIVERED);
        }
        range(compared, entry.buffer() + width, 1);
        return NativeCalls.call(compare, endpoint, atomic, compared, descriptor, 1, results, descriptor, 1, DELIVERED);
    }

    private static void range(long struct, long address, long count) {
        UnsafeMemory.putLong(struct + FiIoc.ADDR, address);
        UnsafeMemory.putLong(struct + FiIoc.COUNT, count);
    }
}
