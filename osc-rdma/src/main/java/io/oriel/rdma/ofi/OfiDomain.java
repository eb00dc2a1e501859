package io.oriel.rdma.ofi;

import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ofi.FabricAbi.FiAvAttr;
import io.oriel.rdma.ofi.FabricAbi.FiInfo;
import io.oriel.rdma.ofi.FabricAbi.FiOps;
import io.oriel.rdma.ofi.FabricAbi.FiOpsAv;
import io.oriel.rdma.ofi.FabricAbi.FiOpsDomain;
import io.oriel.rdma.ofi.FabricAbi.FiOpsFabric;
import io.oriel.rdma.ofi.FabricAbi.Fid;
import io.oriel.rdma.ofi.FabricAbi.FidAv;
import io.oriel.rdma.ofi.FabricAbi.FidDomain;
import io.oriel.rdma.ofi.FabricAbi.FidFabric;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * Owns a libfabric domain with its fabric and its address vector. A domain serves either one worker, so that the
 * provider needs no locks, or the workers of one scalable endpoint.
 */
final class OfiDomain implements AutoCloseable {
    /** The upper bits of an {@code fi_addr_t} that name a receive context, where the provider has scalable endpoints. */
    private static final int CONTEXT_BITS = 8;

    private final Libfabric library;
    private final FabricInfo info;
    private final Deque<Long> objects = new ArrayDeque<>();
    private final MemorySegment scratch = Arena.ofAuto().allocate(Long.BYTES + FabricAbi.MAX_STRUCT_BYTES, Long.BYTES);
    private final long out = scratch.address();
    private final long struct = out + Long.BYTES;
    private final Map<ByteBuffer, Long> inserted = new HashMap<>();
    private final long fabric;
    private final long domain;
    private final long addressVector;
    private final long scalableEndpoint;

    /** Opens a domain, and a scalable endpoint with that many contexts unless the number is 0. */
    OfiDomain(Libfabric library, FabricInfo info, int worldSize, int contexts) {
        this.library = library;
        this.info = info;
        try {
            long attributes = UnsafeMemory.getLong(info.info() + FiInfo.FABRIC_ATTR);
            fabric = opened("fi_fabric", (int) NativeCalls.call(library.function("fi_fabric"), attributes, out, 0));
            domain =
                    opened("fi_domain", Libfabric.call(fabric, FidFabric.OPS, FiOpsFabric.DOMAIN, info.info(), out, 0));
            UnsafeMemory.putInt(struct + FiAvAttr.TYPE, info.addressVectorType());
            UnsafeMemory.putInt(struct + FiAvAttr.RX_CTX_BITS, info.hasScalableEndpoints() ? CONTEXT_BITS : 0);
            UnsafeMemory.putLong(struct + FiAvAttr.COUNT, worldSize);
            addressVector =
                    opened("fi_av_open", Libfabric.call(domain, FidDomain.OPS, FiOpsDomain.AV_OPEN, struct, out, 0));
            scalableEndpoint = contexts == 0 ? 0 : openScalableEndpoint(contexts);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    FabricInfo info() {
        return info;
    }

    long fabric() {
        return fabric;
    }

    long handle() {
        return domain;
    }

    long addressVector() {
        return addressVector;
    }

    /** Returns the scalable endpoint, or 0 if the domain has none. */
    long scalableEndpoint() {
        return scalableEndpoint;
    }

    /** Returns the {@code fi_addr_t} of a receive context of another endpoint. A plain endpoint has only context 0. */
    synchronized long insert(byte[] name, int context) {
        Long address = inserted.get(ByteBuffer.wrap(name));
        if (address == null) {
            UnsafeMemory.zero(struct, FabricAbi.MAX_STRUCT_BYTES);
            scratch.asSlice(Long.BYTES).copyFrom(MemorySegment.ofArray(name));
            int count = Libfabric.call(addressVector, FidAv.OPS, FiOpsAv.INSERT, struct, 1, out);
            library.check("fi_av_insert", count == 0 ? -FabricAbi.FI_ENODATA : count);
            address = UnsafeMemory.getLong(out);
            if (info.hasScalableEndpoints()) {
                inserted.put(ByteBuffer.wrap(name), address);
            }
        }
        return (long) context << (Long.SIZE - CONTEXT_BITS) | address;
    }

    @Override
    public void close() {
        while (!objects.isEmpty()) {
            Libfabric.close(objects.pop());
        }
    }

    private long openScalableEndpoint(int contexts) {
        try (FabricInfo scalable = info.withContexts(contexts)) {
            long endpoint = opened(
                    "fi_scalable_ep",
                    Libfabric.call(domain, FidDomain.OPS, FiOpsDomain.SCALABLE_EP, scalable.info(), out, 0));
            library.check("fi_scalable_ep_bind", Libfabric.call(endpoint, Fid.OPS, FiOps.BIND, addressVector, 0, 0));
            return endpoint;
        }
    }

    private long opened(String call, int result) {
        library.check(call, result);
        objects.push(UnsafeMemory.getLong(out));
        return objects.getFirst();
    }
}
