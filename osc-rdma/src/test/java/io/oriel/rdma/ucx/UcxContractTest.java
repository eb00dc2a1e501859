package io.oriel.rdma.ucx;

import io.oriel.rdma.NativeLibraries;
import io.oriel.rdma.TransportContract;
import io.oriel.transport.AtomicCapabilities.Operation;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;

/** Runs the transport contract over TCP, on the UCX that this JVM finds. */
class UcxContractTest extends TransportContract {
    @Override
    protected Transport open(Parameters parameters) {
        NativeLibraries.setenv("UCX_TLS", "tcp,self", true);
        return new UcxProvider().open(parameters);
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
