package io.oriel.rdma.ofi;

import io.oriel.ffi.Libc;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ofi.FabricAbi.FiOps;
import io.oriel.rdma.ofi.FabricAbi.FiOpsMr;
import io.oriel.rdma.ofi.FabricAbi.Fid;
import io.oriel.rdma.ofi.FabricAbi.FidDomain;
import io.oriel.rdma.ofi.FabricAbi.FidMr;
import io.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Registers memory in whichever mode the provider demands. The caller holds the backend's lock. */
final class MemoryRegistrar {
    private static final MemorySegment GETRANDOM = Libc.find("getrandom");
    private static final long LOCAL_ACCESS =
            FabricAbi.FI_SEND | FabricAbi.FI_RECV | FabricAbi.FI_READ | FabricAbi.FI_WRITE;

    private static final int KEY_ATTEMPTS = 64;

    /** The place of one memory region. It can be used again, so that a transfer need not allocate one. */
    static final class Registration {
        private long region;
        private int index;

        /** Returns what calls pass beside local memory; 0 if it is not registered. */
        long descriptor() {
            return region == 0 ? 0 : UnsafeMemory.getLong(region + FidMr.MEM_DESC);
        }

        long key() {
            return region == 0 ? 0 : UnsafeMemory.getLong(region + FidMr.KEY);
        }
    }

    private final Libfabric library;
    private final long domain;
    private final long endpoint;
    private final long out;
    private final MemorySegment register;
    private final boolean registersLocal;
    private final boolean virtualAddresses;
    private final boolean bindsToEndpoint;
    private final long keyMask;
    private final List<Registration> open = new ArrayList<>();

    /** @param out a word of scratch */
    MemoryRegistrar(Libfabric library, FabricInfo fabricInfo, long domain, long endpoint, long out) {
        this.library = library;
        this.domain = domain;
        this.endpoint = endpoint;
        this.out = out;
        register = Libfabric.method(domain, FidDomain.MR, FiOpsMr.REG);
        registersLocal = fabricInfo.requiresMrMode(FabricAbi.FI_MR_LOCAL);
        virtualAddresses = fabricInfo.requiresMrMode(FabricAbi.FI_MR_VIRT_ADDR);
        bindsToEndpoint = fabricInfo.requiresMrMode(FabricAbi.FI_MR_ENDPOINT);
        keyMask = fabricInfo.requiresMrMode(FabricAbi.FI_MR_PROV_KEY) ? 0 : fabricInfo.keyMask();
    }

    /** Makes memory fit to be the local side of an operation, which with most software providers it is already. */
    void registerLocal(Registration registration, long address, long bytes, long access) {
        if (registersLocal) {
            register(registration, address, bytes, access);
        }
    }

    /** Registers the backend's own buffers for good, and returns their descriptor. */
    long registerBuffers(long address, long bytes) {
        Registration registration = new Registration();
        registerLocal(registration, address, bytes, LOCAL_ACCESS);
        return registration.descriptor();
    }

    /** Opens memory to peers, and returns the number by which they address its first byte. */
    long registerRemote(Registration registration, long address, long bytes, Transport.Access access) {
        // Hardware refuses an empty region, and nobody can access one.
        if (bytes > 0) {
            register(
                    registration,
                    address,
                    bytes,
                    FabricAbi.FI_REMOTE_READ | (access == Transport.Access.READ ? 0 : FabricAbi.FI_REMOTE_WRITE));
        }
        return virtualAddresses ? address : 0;
    }

    /** Does nothing if the place is empty. */
    void release(Registration registration) {
        if (registration.region != 0) {
            Libfabric.close(registration.region);
            registration.region = 0;
            Registration last = open.removeLast();
            if (last.region != 0) {
                last.index = registration.index;
                open.set(last.index, last);
            }
        }
    }

    void close() {
        while (!open.isEmpty()) {
            release(open.getLast());
        }
    }

    private void register(Registration registration, long address, long bytes, long access) {
        int result = -FabricAbi.FI_ENOKEY;
        for (int attempt = 0; attempt < KEY_ATTEMPTS && result == -FabricAbi.FI_ENOKEY; attempt++) {
            result = (int) NativeCalls.call(register, domain, address, bytes, access, 0, randomKey(), 0, out, 0);
        }
        if (result < 0) {
            library.check("registering " + bytes + " bytes (see \"ulimit -l\")", result);
        }
        registration.region = UnsafeMemory.getLong(out);
        registration.index = open.size();
        open.add(registration);
        if (bindsToEndpoint) {
            result = Libfabric.call(registration.region, Fid.OPS, FiOps.BIND, endpoint, 0, 0);
            if (result == 0) {
                result = Libfabric.call(registration.region, Fid.OPS, FiOps.CONTROL, FabricAbi.FI_ENABLE, 0, 0);
            }
            if (result < 0) {
                release(registration);
                library.check("binding a region to the endpoint", result);
            }
        }
    }

    /** A key is all that guards a region, so one must not give away the next. */
    private long randomKey() {
        if (keyMask != 0 && NativeCalls.call(GETRANDOM, out, Long.BYTES, 0) != Long.BYTES) {
            throw new IllegalStateException("the kernel gives no random bytes for a key");
        }
        return UnsafeMemory.getLong(out) & keyMask;
    }
}
