package io.oriel.rdma.ofi;

import io.oriel.memory.Raw;
import io.oriel.rdma.Doorbell;
import io.oriel.rdma.Native;
import io.oriel.rdma.ofi.Abi.FiAvAttr;
import io.oriel.rdma.ofi.Abi.FiCqAttr;
import io.oriel.rdma.ofi.Abi.FiInfo;
import io.oriel.rdma.ofi.Abi.FiOps;
import io.oriel.rdma.ofi.Abi.FiOpsAv;
import io.oriel.rdma.ofi.Abi.FiOpsCm;
import io.oriel.rdma.ofi.Abi.FiOpsCq;
import io.oriel.rdma.ofi.Abi.FiOpsDomain;
import io.oriel.rdma.ofi.Abi.FiOpsFabric;
import io.oriel.rdma.ofi.Abi.Fid;
import io.oriel.rdma.ofi.Abi.FidAv;
import io.oriel.rdma.ofi.Abi.FidCq;
import io.oriel.rdma.ofi.Abi.FidDomain;
import io.oriel.rdma.ofi.Abi.FidEp;
import io.oriel.rdma.ofi.Abi.FidFabric;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Deque;

/** A process's endpoint, and the objects that it stands on. The caller holds the backend's lock. */
final class Endpoint implements AutoCloseable {
    private static final int QUEUE_ENTRIES = 1024;

    private final Library library;
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Arena arena = Arena.ofShared();
    private final long out = allocate(Long.BYTES);
    private final long struct = allocate(Abi.ROOMY);
    private final long fabric;
    private final long domain;
    private final long addresses;
    private final long queue;
    private final long handle;
    private final Registry registry;
    private final int descriptor;
    private final MemorySegment read;
    private final MemorySegment tryWait;

    Endpoint(Library library, Provider provider, int processes) {
        this.library = library;
        closers.push(arena::close);
        try {
            long info = provider.info();
            long attributes = Raw.getLong(info + FiInfo.FABRIC_ATTR);
            fabric = opened("fi_fabric", (int) Native.call(library.function("fi_fabric"), attributes, out, 0));
            domain = opened("fi_domain", Library.call(fabric, FidFabric.OPS, FiOpsFabric.DOMAIN, info, out, 0));

            Raw.putInt(struct + FiAvAttr.TYPE, provider.addressVectorType());
            Raw.putLong(struct + FiAvAttr.COUNT, processes);
            addresses = opened("fi_av_open", open(FiOpsDomain.AV_OPEN, struct));

            boolean canWait = openQueue(Abi.FI_WAIT_FD) == 0;
            queue = opened("fi_cq_open", canWait ? 0 : openQueue(Abi.FI_WAIT_NONE));

            handle = opened("fi_endpoint", open(FiOpsDomain.ENDPOINT, info));
            library.check("fi_ep_bind", Library.call(handle, Fid.OPS, FiOps.BIND, addresses, 0, 0));
            library.check("fi_ep_bind", Library.call(handle, Fid.OPS, FiOps.BIND, queue, Abi.FI_SEND | Abi.FI_RECV, 0));
            library.check("fi_enable", Library.call(handle, Fid.OPS, FiOps.CONTROL, Abi.FI_ENABLE, 0, 0));

            // Regions outlive the operations that the endpoint cancels, unless they are bound to it.
            registry = new Registry(library, provider, domain, handle, allocate(Long.BYTES));
            Runnable closeHandle = closers.pop();
            boolean bound = provider.demands(Abi.FI_MR_ENDPOINT);
            closers.push(bound ? closeHandle : registry::close);
            closers.push(bound ? registry::close : closeHandle);

            descriptor = canWait && Library.call(queue, Fid.OPS, FiOps.CONTROL, Abi.FI_GETWAIT, out, 0) == 0
                    ? Raw.getInt(out)
                    : Doorbell.NO_DESCRIPTOR;
            read = Library.method(queue, FidCq.OPS, FiOpsCq.READ);
            tryWait = Library.method(fabric, FidFabric.OPS, FiOpsFabric.TRYWAIT);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    long handle() {
        return handle;
    }

    long domain() {
        return domain;
    }

    Registry registry() {
        return registry;
    }

    /** Returns zeroed memory that lasts as long as the provider may touch it. */
    long allocate(long bytes) {
        return arena.allocate(bytes, 64).address();
    }

    /** Returns this endpoint's address, in the provider's format. */
    byte[] name() {
        Raw.putLong(out, Abi.ROOMY);
        library.check("fi_getname", Library.call(handle, FidEp.CM, FiOpsCm.GETNAME, struct, out, 0));
        return Raw.ALL.asSlice(struct, Raw.getLong(out)).toArray(ValueLayout.JAVA_BYTE);
    }

    /** Returns the {@code fi_addr_t} for another endpoint's name. */
    long insert(byte[] name) {
        Raw.zero(struct, Abi.ROOMY);
        Raw.ALL.asSlice(struct, Abi.ROOMY).copyFrom(MemorySegment.ofArray(name));
        int inserted = Library.call(addresses, FidAv.OPS, FiOpsAv.INSERT, struct, 1, out);
        library.check("fi_av_insert", inserted == 0 ? -Abi.FI_ENODATA : inserted);
        return Raw.getLong(out);
    }

    /** Drives the provider, and returns the number of completions that it wrote, or minus an error number. */
    long read(long entries, int capacity) {
        return Native.call(read, queue, entries, capacity);
    }

    /** Takes the failure that {@link #read} announced. Returns its {@code fi_cq_err_entry}, or 0 if there is none. */
    long readFailure() {
        Raw.zero(struct, Abi.ROOMY);
        return Library.call(queue, FidCq.OPS, FiOpsCq.READERR, struct, 0, 0) > 0 ? struct : 0;
    }

    /** Returns the descriptor that is readable when there may be work, if the provider has one. */
    int descriptor() {
        return descriptor;
    }

    /** Returns 0 if it is safe to block on the descriptor, or else minus an error number. */
    int tryWait() {
        Raw.putLong(out, queue);
        return (int) Native.call(tryWait, fabric, out, 1);
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }

    private int openQueue(int waitObject) {
        Raw.zero(struct, Abi.ROOMY);
        Raw.putLong(struct + FiCqAttr.SIZE, QUEUE_ENTRIES);
        Raw.putInt(struct + FiCqAttr.FORMAT, Abi.FI_CQ_FORMAT_MSG);
        Raw.putInt(struct + FiCqAttr.WAIT_OBJ, waitObject);
        return open(FiOpsDomain.CQ_OPEN, struct);
    }

    private int open(int slot, long attributes) {
        return Library.call(domain, FidDomain.OPS, slot, attributes, out, 0);
    }

    private long opened(String call, int result) {
        library.check(call, result);
        long object = Raw.getLong(out);
        closers.push(() -> Library.close(object));
        return object;
    }
}
