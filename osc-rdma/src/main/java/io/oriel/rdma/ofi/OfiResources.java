package io.oriel.rdma.ofi;

import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.EventFdWaiter;
import io.oriel.rdma.ofi.FabricAbi.FiCqAttr;
import io.oriel.rdma.ofi.FabricAbi.FiCqErrEntry;
import io.oriel.rdma.ofi.FabricAbi.FiOps;
import io.oriel.rdma.ofi.FabricAbi.FiOpsCm;
import io.oriel.rdma.ofi.FabricAbi.FiOpsCq;
import io.oriel.rdma.ofi.FabricAbi.FiOpsDomain;
import io.oriel.rdma.ofi.FabricAbi.FiOpsEp;
import io.oriel.rdma.ofi.FabricAbi.FiOpsFabric;
import io.oriel.rdma.ofi.FabricAbi.Fid;
import io.oriel.rdma.ofi.FabricAbi.FidCq;
import io.oriel.rdma.ofi.FabricAbi.FidDomain;
import io.oriel.rdma.ofi.FabricAbi.FidEp;
import io.oriel.rdma.ofi.FabricAbi.FidFabric;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Owns one worker's completion queue, its registrations, and either an endpoint or a transmit and a receive context of a
 * scalable endpoint. The caller holds the worker's lock.
 */
final class OfiResources implements AutoCloseable {
    private static final int QUEUE_ENTRIES = 1024;

    private final Libfabric library;
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Arena arena = Arena.ofShared();
    private final long out = allocate(Long.BYTES);
    private final long struct = allocate(FabricAbi.MAX_STRUCT_BYTES);
    private final long errorText = allocate(FabricAbi.MAX_STRUCT_BYTES);
    private final OfiDomain domain;
    private final long completionQueue;
    private final long transmitter;
    private final long receiver;
    private final MemoryRegistrar registrar;
    private final int descriptor;
    private final MemorySegment read;
    private final MemorySegment tryWait;

    /** Opens an endpoint, or the contexts with the given index if the domain has a scalable endpoint. */
    OfiResources(Libfabric library, OfiDomain domain, int context) {
        this.library = library;
        this.domain = domain;
        FabricInfo info = domain.info();
        closers.push(arena::close);
        try {
            boolean canWait = info.traits().announcesWork() && openQueue(FabricAbi.FI_WAIT_FD) == 0;
            completionQueue = opened("fi_cq_open", canWait ? 0 : openQueue(FabricAbi.FI_WAIT_NONE));
            // Memory regions must outlive the operations that closing the endpoint cancels, unless they are bound to
            // the endpoint. Closing the registrar a second time does nothing.
            registrar = new MemoryRegistrar(library, info, domain.handle(), this::transmitter, allocate(Long.BYTES));
            closers.push(registrar::close);
            long scalable = domain.scalableEndpoint();
            if (scalable == 0) {
                transmitter = opened("fi_endpoint", open(FiOpsDomain.ENDPOINT, info.info()));
                receiver = transmitter;
                library.check(
                        "fi_ep_bind", Libfabric.call(transmitter, Fid.OPS, FiOps.BIND, domain.addressVector(), 0, 0));
                enable(transmitter, FabricAbi.FI_SEND | FabricAbi.FI_RECV);
            } else {
                transmitter =
                        opened("fi_tx_context", Libfabric.call(scalable, FidEp.OPS, FiOpsEp.TX_CTX, context, 0, out));
                receiver =
                        opened("fi_rx_context", Libfabric.call(scalable, FidEp.OPS, FiOpsEp.RX_CTX, context, 0, out));
                enable(transmitter, FabricAbi.FI_SEND);
                enable(receiver, FabricAbi.FI_RECV);
                library.check("fi_enable", Libfabric.call(scalable, Fid.OPS, FiOps.CONTROL, FabricAbi.FI_ENABLE, 0, 0));
            }
            if (info.requiresMrMode(FabricAbi.FI_MR_ENDPOINT)) {
                closers.push(registrar::close);
            }
            descriptor = canWait
                            && Libfabric.hasMethod(domain.fabric(), FidFabric.OPS, FiOpsFabric.TRYWAIT)
                            && Libfabric.call(completionQueue, Fid.OPS, FiOps.CONTROL, FabricAbi.FI_GETWAIT, out, 0)
                                    == 0
                    ? UnsafeMemory.getInt(out)
                    : EventFdWaiter.NO_DESCRIPTOR;
            read = Libfabric.method(completionQueue, FidCq.OPS, FiOpsCq.READ);
            tryWait = descriptor == EventFdWaiter.NO_DESCRIPTOR
                    ? MemorySegment.NULL
                    : Libfabric.method(domain.fabric(), FidFabric.OPS, FiOpsFabric.TRYWAIT);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Returns the {@code fid_ep} on which operations are started. */
    long transmitter() {
        return transmitter;
    }

    /** Returns the {@code fid_ep} on which receives are posted. */
    long receiver() {
        return receiver;
    }

    long domain() {
        return domain.handle();
    }

    MemoryRegistrar registrar() {
        return registrar;
    }

    /** Returns zeroed memory that stays valid for as long as the provider may touch it. */
    long allocate(long bytes) {
        return arena.allocate(bytes, 64).address();
    }

    /** Returns this endpoint's address, in the provider's format. */
    byte[] name() {
        UnsafeMemory.putLong(out, FabricAbi.MAX_STRUCT_BYTES);
        long endpoint = domain.scalableEndpoint() == 0 ? transmitter : domain.scalableEndpoint();
        library.check("fi_getname", Libfabric.call(endpoint, FidEp.CM, FiOpsCm.GETNAME, struct, out, 0));
        return UnsafeMemory.ALL.asSlice(struct, UnsafeMemory.getLong(out)).toArray(ValueLayout.JAVA_BYTE);
    }

    /**
     * Reads the completion queue, which drives progress. It returns the number of completions, or a negated error
     * number.
     */
    long read(long entries, int capacity) {
        return NativeCalls.call(read, completionQueue, entries, capacity);
    }

    /**
     * Reads the error that {@link #read} announced. It returns the address of the {@code fi_cq_err_entry}, or 0 if
     * there is none.
     */
    long readError() {
        UnsafeMemory.zero(struct, FabricAbi.MAX_STRUCT_BYTES);
        return Libfabric.call(completionQueue, FidCq.OPS, FiOpsCq.READERR, struct, 0, 0) > 0 ? struct : 0;
    }

    /** Returns the provider's own text for the error that {@link #readError} returned, or an empty one. */
    String providerText(long error) {
        int number = UnsafeMemory.getInt(error + FiCqErrEntry.PROV_ERRNO);
        if (number == 0 || !Libfabric.hasMethod(completionQueue, FidCq.OPS, FiOpsCq.STRERROR)) {
            return "";
        }
        long text = NativeCalls.call(
                Libfabric.method(completionQueue, FidCq.OPS, FiOpsCq.STRERROR),
                completionQueue,
                number,
                UnsafeMemory.getLong(error + FiCqErrEntry.ERR_DATA),
                errorText,
                FabricAbi.MAX_STRUCT_BYTES - 1,
                0);
        return "; provider error " + number + (text == 0 ? "" : ", " + UnsafeMemory.ALL.getString(text));
    }

    /** Returns the file descriptor that is readable when there may be work, if the provider has one. */
    int descriptor() {
        return descriptor;
    }

    /** Returns 0 if it is safe to block on the descriptor, and otherwise a negated error number. */
    int tryWait() {
        UnsafeMemory.putLong(out, completionQueue);
        return (int) NativeCalls.call(tryWait, domain.fabric(), out, 1);
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }

    private void enable(long endpoint, long directions) {
        library.check("fi_ep_bind", Libfabric.call(endpoint, Fid.OPS, FiOps.BIND, completionQueue, directions, 0));
        library.check("fi_enable", Libfabric.call(endpoint, Fid.OPS, FiOps.CONTROL, FabricAbi.FI_ENABLE, 0, 0));
    }

    private int openQueue(int waitObject) {
        UnsafeMemory.zero(struct, FabricAbi.MAX_STRUCT_BYTES);
        UnsafeMemory.putLong(struct + FiCqAttr.SIZE, QUEUE_ENTRIES);
        UnsafeMemory.putInt(struct + FiCqAttr.FORMAT, FabricAbi.FI_CQ_FORMAT_MSG);
        UnsafeMemory.putInt(struct + FiCqAttr.WAIT_OBJ, waitObject);
        return open(FiOpsDomain.CQ_OPEN, struct);
    }

    private int open(int slot, long attributes) {
        return Libfabric.call(domain.handle(), FidDomain.OPS, slot, attributes, out, 0);
    }

    private long opened(String call, int result) {
        library.check(call, result);
        long object = UnsafeMemory.getLong(out);
        closers.push(() -> Libfabric.close(object));
        return object;
    }
}
