package io.oriel.rdma.ofi;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import io.oriel.transport.TransportProvider.Parameters;

/**
 * A transport on libfabric with the limits of hardware: virtual addresses, keys that the provider chooses, registered
 * local memory, and a maximum transfer size. It claims to be a device, so the protocols for devices run on it.
 */
public final class StrictMrProvider implements TransportProvider {
    @Override
    public String name() {
        return "ofi-like-hardware";
    }

    @Override
    public String describe(Config config) {
        return "for tests";
    }

    @Override
    public Transport open(Parameters parameters) {
        OfiTransport transport = OfiTransport.open(
                parameters, new FabricHints("tcp;ofi_rxm", FabricAbi.FI_MR_BASIC, FabricAbi.FI_MR_LOCAL, 20_000, true));
        assertTrue(transport.info().requiresMrMode(FabricAbi.FI_MR_VIRT_ADDR));
        assertTrue(transport.info().requiresMrMode(FabricAbi.FI_MR_PROV_KEY));
        return transport;
    }
}
