package io.oriel.rdma.ofi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.rdma.TransportContract;
import io.oriel.transport.TransportProvider.Setup;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.condition.EnabledIf;

/** The build runs this with each version of the library. */
class OfiContractTest {
    abstract static class OnProvider extends TransportContract {
        private final FabricHints wishes;

        OnProvider(FabricHints wishes) {
            this.wishes = wishes;
        }

        OnProvider(String name) {
            this(new FabricHints(name, FabricHints.USUAL.offeredModes(), 0, FabricHints.USUAL.pieceBytes()));
        }

        @Override
        protected OfiTransport open(Setup setup) {
            OfiTransport backend = OfiTransport.open(setup, wishes);
            assertEquals(wishes.provider(), backend.provider().name());
            return backend;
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
    }

    static boolean isVersion2() {
        return Libfabric.load().toString().startsWith("libfabric 2.");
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

    /** Virtual addresses, the provider's keys, registered local memory, and transfers in pieces. */
    @Nested
    class LikeHardware extends OnProvider {
        LikeHardware() {
            super(new FabricHints("tcp;ofi_rxm", FabricAbi.FI_MR_BASIC, FabricAbi.FI_MR_LOCAL, 65_536));
        }

        @Override
        protected OfiTransport open(Setup setup) {
            OfiTransport backend = super.open(setup);
            assertTrue(backend.provider().demands(FabricAbi.FI_MR_VIRT_ADDR));
            assertTrue(backend.provider().demands(FabricAbi.FI_MR_PROV_KEY));
            return backend;
        }
    }
}
