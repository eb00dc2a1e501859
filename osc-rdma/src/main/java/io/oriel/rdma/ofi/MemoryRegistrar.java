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
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongSupplier;

/** Registers memory in whichever mode the provider demands. The caller holds the worker's lock. */
final class MemoryRegistrar {
    private static final MemorySegment GETRANDOM = Libc.find("getrandom");
    private static final long LOCAL_ACCESS =
            FabricAbi.FI_SEND | FabricAbi.FI_RECV | FabricAbi.FI_READ | FabricAbi.FI_WRITE;

    private static final int KEY_ATTEMPTS = 64;

    /** One {@code fid_mr}, which several users may share. */
    static final class Registration {
        /** Stands for memory that needs no region. */
        static final Registration NONE = new Registration(0, 0, 0, 0);

        private final long address;
        private final long bytes;
        private final long access;
        private final long region;
        private int users = 1;

        private Registration(long address, long bytes, long access, long region) {
            this.address = address;
            this.bytes = bytes;
            this.access = access;
            this.region = region;
        }

        /** Returns the descriptor that calls pass with local memory, or 0 if the memory is not registered. */
        long descriptor() {
            return region == 0 ? 0 : UnsafeMemory.getLong(region + FidMr.MEM_DESC);
        }

        long key() {
            return region == 0 ? 0 : UnsafeMemory.getLong(region + FidMr.KEY);
        }

        private boolean covers(long start, long length, long wanted) {
            return start >= address && start + length <= address + bytes && (wanted & ~access) == 0;
        }
    }

    private final Libfabric library;
    private final long domain;
    private final LongSupplier endpoint;
    private final long out;
    private final MemorySegment register;
    private final boolean registersLocal;
    private final boolean virtualAddresses;
    private final boolean bindsToEndpoint;
    private final long keyMask;
    private final Set<Registration> open = new HashSet<>();

    /**
     * Creates a registrar.
     *
     * @param out the address of eight bytes of scratch memory
     */
    MemoryRegistrar(Libfabric library, FabricInfo fabricInfo, long domain, LongSupplier endpoint, long out) {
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

    /** Registers memory as the local side of reads and writes. Most software providers need no such registration. */
    Registration registerLocal(long address, long bytes, Transport.Access access) {
        long flags = FabricAbi.FI_WRITE | (access == Transport.Access.READ ? 0 : FabricAbi.FI_READ);
        return registersLocal ? register(address, bytes, flags) : Registration.NONE;
    }

    /** Registers the transport's own buffers permanently, and returns their descriptor. */
    long registerBuffers(long address, long bytes) {
        return registersLocal ? register(address, bytes, LOCAL_ACCESS).descriptor() : 0;
    }

    Registration registerRemote(long address, long bytes, Transport.Access access) {
        long flags = FabricAbi.FI_REMOTE_READ | (access == Transport.Access.READ ? 0 : FabricAbi.FI_REMOTE_WRITE);
        // Hardware refuses an empty region, and no peer can access one.
        return bytes == 0 ? Registration.NONE : register(address, bytes, flags);
    }

    /** Returns the number by which peers name an address within a registration. */
    long remoteAddress(Registration registration, long address) {
        return virtualAddresses ? address : address - registration.address;
    }

    /** Closes a registration's region once its last user has released it. */
    void release(Registration registration) {
        if (open.contains(registration) && --registration.users == 0) {
            open.remove(registration);
            Libfabric.close(registration.region);
        }
    }

    void close() {
        open.forEach(registration -> Libfabric.close(registration.region));
        open.clear();
    }

    private Registration register(long address, long bytes, long access) {
        int result = -FabricAbi.FI_ENOKEY;
        for (int attempt = keyMask == 0 ? 1 : KEY_ATTEMPTS; attempt > 0 && result == -FabricAbi.FI_ENOKEY; attempt--) {
            result = (int) NativeCalls.call(register, domain, address, bytes, access, 0, randomKey(), 0, out, 0);
        }
        if (result < 0) {
            return share(address, bytes, access, result);
        }
        var registration = new Registration(address, bytes, access, UnsafeMemory.getLong(out));
        open.add(registration);
        if (bindsToEndpoint) {
            result = Libfabric.call(registration.region, Fid.OPS, FiOps.BIND, endpoint.getAsLong(), 0, 0);
            if (result == 0) {
                result = Libfabric.call(registration.region, Fid.OPS, FiOps.CONTROL, FabricAbi.FI_ENABLE, 0, 0);
            }
            if (result < 0) {
                release(registration);
                library.check("binding a region to the endpoint", result);
            }
        }
        return registration;
    }

    /**
     * Returns an open registration that can stand in for one that has failed. With its registration cache on, verbs
     * answers a range inside an earlier one with the same key, which ofi_rxm then refuses.
     */
    private Registration share(long address, long bytes, long access, int failure) {
        for (Registration registration : open) {
            if (failure == -FabricAbi.FI_ENOKEY && registration.covers(address, bytes, access)) {
                registration.users++;
                return registration;
            }
        }
        throw library.failure("registering " + bytes + " bytes (see \"ulimit -l\")", failure);
    }

    /** Returns a random key. Only its key protects a region, so one key must not reveal the next. */
    private long randomKey() {
        if (keyMask != 0 && NativeCalls.call(GETRANDOM, out, Long.BYTES, 0) != Long.BYTES) {
            throw new IllegalStateException("the kernel gives no random bytes for a key");
        }
        return UnsafeMemory.getLong(out) & keyMask;
    }
}
