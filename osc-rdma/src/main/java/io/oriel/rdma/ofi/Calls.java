package io.oriel.rdma.ofi;

import io.oriel.memory.Raw;
import io.oriel.rdma.Native;
import io.oriel.rdma.ofi.Abi.FiIoc;
import io.oriel.rdma.ofi.Abi.FiMsg;
import io.oriel.rdma.ofi.Abi.FiMsgAtomic;
import io.oriel.rdma.ofi.Abi.FiMsgRma;
import io.oriel.rdma.ofi.Abi.FiOpsAtomic;
import io.oriel.rdma.ofi.Abi.FiOpsMsg;
import io.oriel.rdma.ofi.Abi.FiOpsRma;
import io.oriel.rdma.ofi.Abi.FiRmaIoc;
import io.oriel.rdma.ofi.Abi.FiRmaIov;
import io.oriel.rdma.ofi.Abi.FidEp;
import java.lang.foreign.MemorySegment;

/**
 * The calls that start operations. Each returns 0, or minus an error number. The provider reads the structs only during
 * a call, so one of each serves all. The caller holds the backend's lock.
 */
final class Calls {
    /** Where in an operation's buffer an atomic's results are; its operands are at the start. */
    static final int RESULTS = OfiAtomics.MAX_BYTES;

    static final long DELIVERED = Abi.FI_COMPLETION | Abi.FI_DELIVERY_COMPLETE;

    private final long endpoint;
    private final long buffersDescriptor;
    private final MemorySegment inject;
    private final MemorySegment injectWrite;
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

    // Each is a struct fi_ioc, which a struct iovec is laid out like.
    private final long local;
    private final long compared;
    private final long results;

    /** @param buffersDescriptor that of the operations' own buffers */
    Calls(Endpoint owner, boolean atomics, long buffersDescriptor) {
        this.buffersDescriptor = buffersDescriptor;
        endpoint = owner.handle();
        inject = Library.method(endpoint, FidEp.MSG, FiOpsMsg.INJECT);
        send = Library.method(endpoint, FidEp.MSG, FiOpsMsg.SENDMSG);
        injectWrite = Library.method(endpoint, FidEp.RMA, FiOpsRma.INJECT);
        read = Library.method(endpoint, FidEp.RMA, FiOpsRma.READMSG);
        write = Library.method(endpoint, FidEp.RMA, FiOpsRma.WRITEMSG);
        update = atomics ? Library.method(endpoint, FidEp.ATOMIC, FiOpsAtomic.WRITEMSG) : MemorySegment.NULL;
        fetch = atomics ? Library.method(endpoint, FidEp.ATOMIC, FiOpsAtomic.READWRITEMSG) : MemorySegment.NULL;
        compare = atomics ? Library.method(endpoint, FidEp.ATOMIC, FiOpsAtomic.COMPWRITEMSG) : MemorySegment.NULL;
        descriptor = owner.allocate(Long.BYTES);
        remote = owner.allocate(Math.max(FiRmaIov.BYTES, FiRmaIoc.BYTES));
        local = owner.allocate(FiIoc.BYTES);
        compared = owner.allocate(FiIoc.BYTES);
        results = owner.allocate(FiIoc.BYTES);

        message = owner.allocate(FiMsg.BYTES);
        Raw.putLong(message + FiMsg.MSG_IOV, local);
        Raw.putLong(message + FiMsg.DESC, descriptor);
        Raw.putLong(message + FiMsg.IOV_COUNT, 1);

        transfer = owner.allocate(FiMsgRma.BYTES);
        Raw.putLong(transfer + FiMsgRma.MSG_IOV, local);
        Raw.putLong(transfer + FiMsgRma.DESC, descriptor);
        Raw.putLong(transfer + FiMsgRma.IOV_COUNT, 1);
        Raw.putLong(transfer + FiMsgRma.RMA_IOV, remote);
        Raw.putLong(transfer + FiMsgRma.RMA_IOV_COUNT, 1);

        atomic = owner.allocate(FiMsgAtomic.BYTES);
        Raw.putLong(atomic + FiMsgAtomic.MSG_IOV, local);
        Raw.putLong(atomic + FiMsgAtomic.DESC, descriptor);
        Raw.putLong(atomic + FiMsgAtomic.IOV_COUNT, 1);
        Raw.putLong(atomic + FiMsgAtomic.RMA_IOV, remote);
        Raw.putLong(atomic + FiMsgAtomic.RMA_IOV_COUNT, 1);
    }

    /** Sends a copy, on which the provider will not report. */
    long inject(Peer peer, long address, int bytes) {
        return Native.call(inject, endpoint, address, bytes, peer.address, 0, 0);
    }

    /** Sends the start of the operation's buffer. */
    long send(Peer peer, Operation operation, int bytes, long flags) {
        range(local, operation.buffer(), bytes);
        Raw.putLong(descriptor, buffersDescriptor);
        Raw.putLong(message + FiMsg.ADDR, peer.address);
        Raw.putLong(message + FiMsg.CONTEXT, operation.context);
        return Native.call(send, endpoint, message, flags);
    }

    /** Writes a copy into a peer's lane, on which the provider will not report. */
    long injectInLane(Peer peer, long address, int bytes, long place) {
        return Native.call(injectWrite, endpoint, address, bytes, peer.address, place, peer.laneKey);
    }

    /** Writes the start of the operation's buffer into a peer's lane. */
    long writeInLane(Peer peer, Operation operation, int bytes, long place, long flags) {
        describeTransfer(peer, operation, operation.buffer(), bytes, buffersDescriptor, place, peer.laneKey);
        return Native.call(write, endpoint, transfer, flags);
    }

    /** Starts the next piece of a read or write. */
    long transfer(Peer peer, Operation operation, long bytes) {
        describeTransfer(
                peer,
                operation,
                operation.address,
                bytes,
                operation.local.descriptor(),
                operation.remote,
                operation.key);
        return operation.write
                ? Native.call(write, endpoint, transfer, DELIVERED)
                : Native.call(read, endpoint, transfer, Abi.FI_COMPLETION);
    }

    private void describeTransfer(
            Peer peer, Operation operation, long address, long bytes, long localDescriptor, long place, long key) {
        range(local, address, bytes);
        Raw.putLong(descriptor, localDescriptor);
        Raw.putLong(remote + FiRmaIov.ADDR, place);
        Raw.putLong(remote + FiRmaIov.LEN, bytes);
        Raw.putLong(remote + FiRmaIov.KEY, key);
        Raw.putLong(transfer + FiMsgRma.ADDR, peer.address);
        Raw.putLong(transfer + FiMsgRma.CONTEXT, operation.context);
    }

    /** Starts an atomic whose operands are in the operation's buffer. */
    long atomic(Peer peer, Operation operation, int op, int datatype, int width, int words) {
        range(local, operation.buffer(), words);
        Raw.putLong(descriptor, buffersDescriptor);
        Raw.putLong(remote + FiRmaIoc.ADDR, operation.remote);
        Raw.putLong(remote + FiRmaIoc.COUNT, words);
        Raw.putLong(remote + FiRmaIoc.KEY, operation.key);
        Raw.putLong(atomic + FiMsgAtomic.ADDR, peer.address);
        Raw.putInt(atomic + FiMsgAtomic.DATATYPE, datatype);
        Raw.putInt(atomic + FiMsgAtomic.OP, op);
        Raw.putLong(atomic + FiMsgAtomic.CONTEXT, operation.context);
        if (operation.resultBytes == 0) {
            return Native.call(update, endpoint, atomic, DELIVERED);
        }
        range(results, operation.buffer() + RESULTS, words);
        if (op != Abi.FI_CSWAP) {
            return Native.call(fetch, endpoint, atomic, results, descriptor, 1, DELIVERED);
        }
        range(compared, operation.buffer() + width, 1);
        return Wide.call(compare, endpoint, atomic, compared, descriptor, 1, results, descriptor, 1, DELIVERED);
    }

    private static void range(long struct, long address, long count) {
        Raw.putLong(struct + FiIoc.ADDR, address);
        Raw.putLong(struct + FiIoc.COUNT, count);
    }
}
