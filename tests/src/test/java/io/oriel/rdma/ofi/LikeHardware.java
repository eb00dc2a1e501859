package io.oriel.rdma.ofi;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.backend.Backend;
import io.oriel.backend.BackendProvider;

/** libfabric with virtual addresses, the provider's keys, registered local memory, and transfers in pieces. */
public final class LikeHardware implements BackendProvider {
    @Override
    public String name() {
        return "ofi-like-hardware";
    }

    @Override
    public String describe() {
        return "for tests";
    }

    @Override
    public Backend open(Setup setup) {
        OfiBackend backend =
                OfiBackend.open(setup, new Wishes("tcp;ofi_rxm", Abi.FI_MR_BASIC, Abi.FI_MR_LOCAL, 20_000));
        assertTrue(backend.provider().demands(Abi.FI_MR_VIRT_ADDR));
        assertTrue(backend.provider().demands(Abi.FI_MR_PROV_KEY));
        return backend;
    }
}
