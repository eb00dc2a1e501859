package io.oriel.rdma.ofi;

import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.EventFdWaiter;
import io.oriel.rdma.ofi.FabricAbi.FiAvAttr;
import io.oriel.rdma.ofi.FabricAbi.FiCqAttr;
import io.oriel.rdma.ofi.FabricAbi.FiInfo;
import io.oriel.rdma.ofi.FabricAbi.FiOps;
import io.oriel.rdma.ofi.FabricAbi.FiOpsAv;
import io.oriel.rdma.ofi.FabricAbi.FiOpsCm;
import io.oriel.rdma.ofi.FabricAbi.FiOpsCq;
import io.oriel.rdma.ofi.FabricAbi.FiOpsDomain;
import io.oriel.rdma.ofi.FabricAbi.FiOpsFabric;
import io.oriel.rdma.ofi.FabricAbi.Fid;
import io.oriel.rdma.ofi.FabricAbi.FidAv;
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
 * Owns a process's libfabric endpoint, and the fabric, domain, address vector and completion queue below it. The caller
 * holds the domain lock.
 */
final class OfiResources implements AutoCloseable {
    private static final int QUEUE_ENTRIES = 1024;

    private final Libfabric library;
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Arena arena = Arena.ofShared();
    private final long out = allocate(Long.BYTES);
    private final long struct = allocate(FabricAbi.MAX_STRUCT_BYTES);
    private final long fabric;
    private final long domain;
    private final long addressVector;
    private final long completionQueue;
    private final long endpoint;
    private final MemoryRegistrar registrar;
    private final int descriptor;
    private final MemorySegment read;
    private final MemorySegment tryWait;

    OfiResources(Libfabric library, FabricInfo fabricInfo, int worldSize) {
        this.library = library;
        closers.push(arena::close);
        try {
            long info = fabricInfo.info();
            long attributes = UnsafeMemory.getLong(info + FiInfo.FABRIC_ATTR);
            fabric = opened("fi_fabric", (int) NativeCalls.call(library.function("fi_fabric"), attributes, out, 0));
            domain = opened("fi_domain", Libfabric.call(fabric, FidFabric.OPS, FiOpsFabric.DOMAIN, info, out, 0));

            UnsafeMemory.putInt(struct + FiAvAttr.TYPE, fabricInfo.addressVectorType());
            UnsafeMemory.putLong(struct + FiAvAttr.COUNT, worldSize);
            addressVector = opened("fi_av_open", open(FiOpsDomain.AV_OPEN, struct));

            boolean canWait = openQueue(FabricAbi.FI_WAIT_FD) == 0;
            completionQueue = opened("fi_cq_open", canWait ? 0 : openQueue(FabricAbi.FI_WAIT_NONE));

            endpoint = opened("fi_endpoint", open(FiOpsDomain.ENDPOINT, info));
            library.check("fi_ep_bind", Libfabric.call(endpoint, Fid.OPS, FiOps.BIND, addressVector, 0, 0));
            library.check(
                    "fi_ep_bind",
                    Libfabric.call(
                            endpoint, Fid.OPS, FiOps.BIND, completionQueue, FabricAbi.FI_SEND | FabricAbi.FI_RECV, 0));
            library.check("fi_enable", Libfabric.call(endpoint, Fid.OPS, FiOps.CONTROL, FabricAbi.FI_ENABLE, 0, 0));

            // Memory regions must outlive the operations that closing the endpoint cancels, unless they are bound to
            // the endpoint.
            registrar = new MemoryRegistrar(library, fabricInfo, domain, endpoint, allocate(Long.BYTES));
            Runnable closeHandle = closers.pop();
            boolean bound = fabricInfo.requiresMrMode(FabricAbi.FI_MR_ENDPOINT);
            closers.push(bound ? closeHandle : registrar::close);
            closers.push(bound ? registrar::close : closeHandle);

            descriptor = canWait
                            && Libfabric.call(completionQueue, Fid.OPS, FiOps.CONTROL, FabricAbi.FI_GETWAIT, out, 0)
                                    == 0
                    ? UnsafeMemory.getInt(out)
                    : EventFdWaiter.NO_DESCRIPTOR;
            read = Libfabric.method(completionQueue, FidCq.OPS, FiOpsCq.READ);
            tryWait = Libfabric.method(fabric, FidFabric.OPS, FiOpsFabric.TRYWAIT);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    long endpoint() {
        return endpoint;
    }

    long domain() {
        return domain;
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
        library.check("fi_getname", Libfabric.call(endpoint, FidEp.CM, FiOpsCm.GETNAME, struct, out, 0));
        return UnsafeMemory.ALL.asSlice(struct, UnsafeMemory.getLong(out)).toArray(ValueLayout.JAVA_BYTE);
    }

    /** Inserts another endpoint's address into the address vector, and returns its {@code fi_addr_t}. */
    long insert(byte[] name) {
        UnsafeMemory.zero(struct, FabricAbi.MAX_STRUCT_BYTES);
        UnsafeMemory.ALL.asSlice(struct, FabricAbi.MAX_STRUCT_BYTES).copyFrom(MemorySegment.ofArray(name));
        int inserted = Libfabric.call(addressVector, FidAv.OPS, FiOpsAv.INSERT, struct, 1, out);
        library.check("fi_av_insert", inserted == 0 ? -FabricAbi.FI_ENODATA : inserted);
        return UnsafeMemory.getLong(out);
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

    /** Returns the file descriptor that is readable when there may be work, if the provider has one. */
    int descriptor() {
        return descriptor;
    }

    /** Returns 0 if it is safe to block on the descriptor, and otherwise a negated error number. */
    int tryWait() {
        UnsafeMemory.putLong(out, completionQueue);
        return (int) NativeCalls.call(tryWait, fabric, out, 1);
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }

    private int openQueue(int waitObject) {
        UnsafeMemory.zero(struct, FabricAbi.MAX_STRUCT_BYTES);
        UnsafeMemory.putLong(struct + FiCqAttr.SIZE, QUEUE_ENTRIES);
        UnsafeMemory.putInt(struct + FiCqAttr.FORMAT, FabricAbi.FI_CQ_FORMAT_MSG);
        UnsafeMemory.putInt(struct + FiCqAttr.WAIT_OBJ, waitObject);
        return open(FiOpsDomain.CQ_OPEN, struct);
    }

    private int open(int slot, long attributes) {
        return Libfabric.call(domain, FidDomain.OPS, slot, attributes, out, 0);
    }

    private long opened(String call, int result) {
        library.check(call, result);
        long object = UnsafeMemory.getLong(out);
        closers.push(() -> Libfabric.close(object));
        return object;
    }
}
