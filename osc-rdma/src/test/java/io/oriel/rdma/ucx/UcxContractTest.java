package io.oriel.rdma.ucx;

import io.oriel.backend.Backend;
import io.oriel.backend.BackendProvider.Setup;
import io.oriel.backend.FabricAtomics.Operation;
import io.oriel.rdma.BackendContract;
import io.oriel.rdma.Native;

/** The contract over TCP, on the UCX that this JVM finds. */
class UcxContractTest extends BackendContract {
    @Override
    protected Backend open(Setup setup) {
        Native.setenv("UCX_TLS", "tcp,self", true);
        return new UcxTransport().open(setup);
    }

    @Override
    protected boolean hasAtomics() {
        return true;
    }

    @Override
    protected boolean offers(Operation operation) {
        return switch (operation) {
            case READ, SWAP, ADD, COMPARE_AND_SWAP -> true;
            default -> false;
        };
    }
}
