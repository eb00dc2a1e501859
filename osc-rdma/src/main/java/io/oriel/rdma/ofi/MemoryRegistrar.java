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

/** Registers memory in whichever mode the provider demands. The caller holds the domain lock. */
final class MemoryRegistrar {
    private static final MemorySegment GETRANDOM = Libc.find("getrandom");
    private static final long LOCAL_ACCESS =
            FabricAbi.FI_SEND | FabricAbi.FI_RECV | FabricAbi.FI_READ | FabricAbi.FI_WRITE;

    private static final int KEY_ATTEMPTS = 64;

    /** Holds one memory region. The object can be reused, so that a transfer need not allocate one. */
    static final class Registration {
        private long region;
        private int index;

        /** Returns the descriptor that calls pass with local memory, or 0 if the memory is not registered. */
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

    /**
     * Creates a registrar.
     *
     * @param out the address of eight bytes of scratch memory
     */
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

    /** Registers memory as the local side of an operation. Most software providers need no such registration. */
    void registerLocal(Registration registration, long address, long bytes, long access) {
        if (registersLocal) {
            register(registration, address, bytes, access);
        }
    }

    /** Registers the transport's own buffers permanently, and returns their descriptor. */
    long registerBuffers(long address, long bytes) {
        Registration registration = new Registration();
        registerLocal(registration, address, bytes, LOCAL_ACCESS);
        return registration.descriptor();
    }

    /** Registers memory for remote access, and returns the address that peers use for its first byte. */
    long registerRemote(Registration registration, long address, long bytes, Transport.Access access) {
        // Hardware refuses an empty region, and no peer can access one.
        if (bytes > 0) {
            register(
                    registration,
                    address,
                    bytes,
                    FabricAbi.FI_REMOTE_READ | (access == Transport.Access.READ ? 0 : FabricAbi.FI_REMOTE_WRITE));
        }
        return virtualAddresses ? address : 0;
    }

    /** Closes a registration's region, if it holds one. */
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

    /** Returns a random key. Only its key protects a region, so one key must not reveal the next. */
    private long randomKey() {
        if (keyMask != 0 && NativeCalls.call(GETRANDOM, out, Long.BYTES, 0) != Long.BYTES) {
            throw new IllegalStateException("the kernel gives no random bytes for a key");
        }
        return UnsafeMemory.getLong(out) & keyMask;
    }
}
