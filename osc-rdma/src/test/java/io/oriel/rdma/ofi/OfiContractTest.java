package io.oriel.rdma.ofi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.backend.BackendProvider.Setup;
import io.oriel.rdma.BackendContract;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.condition.EnabledIf;

/** The build runs this with each version of the library. */
class OfiContractTest {
    abstract static class OnProvider extends BackendContract {
        private final Wishes wishes;

        OnProvider(Wishes wishes) {
            this.wishes = wishes;
        }

        OnProvider(String name) {
            this(new Wishes(name, Wishes.USUAL.offeredModes(), 0, Wishes.USUAL.pieceBytes()));
        }

        @Override
        protected OfiBackend open(Setup setup) {
            OfiBackend backend = OfiBackend.open(setup, wishes);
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
        return Library.load().toString().startsWith("libfabric 2.");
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
            super(new Wishes("tcp;ofi_rxm", Abi.FI_MR_BASIC, Abi.FI_MR_LOCAL, 65_536));
        }

        @Override
        protected OfiBackend open(Setup setup) {
            OfiBackend backend = super.open(setup);
            assertTrue(backend.provider().demands(Abi.FI_MR_VIRT_ADDR));
            assertTrue(backend.provider().demands(Abi.FI_MR_PROV_KEY));
            return backend;
        }
    }
}
