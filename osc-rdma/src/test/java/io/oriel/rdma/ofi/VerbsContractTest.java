package io.oriel.rdma.ofi;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.rdma.TransportContract;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs the transport contract on libfabric's verbs provider, which the environment selects. */
@EnabledIfSystemProperty(named = "oriel.verbs.guest", matches = "true", disabledReason = "VerbsTest runs it")
class VerbsContractTest extends TransportContract {
    @Override
    protected Transport open(Parameters parameters) {
        OfiTransport transport = (OfiTransport) new OfiProvider().open(parameters);
        assertEquals("verbs;ofi_rxm", transport.info().name());
        return transport;
    }

    @Override
    protected boolean hasAtomics() {
        return false;
    }
}
