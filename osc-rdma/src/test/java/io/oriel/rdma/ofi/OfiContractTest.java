package io.oriel.rdma.ofi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.rdma.TransportContract;
import io.oriel.transport.TransportProvider.Parameters;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** Runs the transport contract on libfabric. {@code bin/test --all} runs it with both versions of the library. */
class OfiContractTest {
    abstract static class OnProvider extends TransportContract {
        private final FabricHints fabricHints;

        OnProvider(FabricHints fabricHints) {
            this.fabricHints = fabricHints;
        }

        OnProvider(String name) {
            this(new FabricHints(
                    name, FabricHints.DEFAULT.offeredModes(), 0, FabricHints.DEFAULT.fragmentBytes(), false));
        }

        @Override
        protected OfiTransport open(Parameters parameters) {
            OfiTransport transport = OfiTransport.open(parameters, fabricHints);
            assertEquals(fabricHints.provider(), transport.info().name());
            return transport;
        }

        @Override
        protected boolean hasAtomics() {
            return true;
        }
    }

    @Nested
    class Rxm extends OnProvider {
        Rxm() {
            super("tcp;ofi_rxm");
        }
    }

    @Nested
    class Sockets extends OnProvider {
        Sockets() {
            super("sockets");
        }

        @Test
        void furtherWorkersAreTheContextsOfAScalableEndpoint() {
            try (OfiTransport transport = open(new Parameters(0, 1, true, 1, Config.fromEnvironment()))) {
                transport.worker(1);
                assertTrue(transport.usesScalableEndpoint());
            }
        }
    }

    static boolean isVersion2() {
        return Libfabric.load(Config.fromEnvironment()).toString().startsWith("libfabric 2.");
    }

    @Nested
    @EnabledIf(
            value = "io.oriel.rdma.ofi.OfiContractTest#isVersion2",
            disabledReason = "1.17 has it only under ofi_rxm")
    class PlainTcp extends OnProvider {
        PlainTcp() {
            super("tcp");
        }

        @Override
        protected boolean hasAtomics() {
            return false;
        }
    }

    /**
     * Imposes the limits of hardware: virtual addresses, keys that the provider chooses, registered local memory, and a
     * maximum transfer size.
     */
    @Nested
    class LikeHardware extends OnProvider {
        LikeHardware() {
            super(new FabricHints("tcp;ofi_rxm", FabricAbi.FI_MR_BASIC, FabricAbi.FI_MR_LOCAL, 65_536, true));
        }

        @Override
        protected OfiTransport open(Parameters parameters) {
            OfiTransport transport = super.open(parameters);
            assertTrue(transport.info().requiresMrMode(FabricAbi.FI_MR_VIRT_ADDR));
            assertTrue(transport.info().requiresMrMode(FabricAbi.FI_MR_PROV_KEY));
            return transport;
        }
    }
}
