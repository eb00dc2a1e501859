package io.oriel.rdma.ucx;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs the transport contract on UCX's reliable connections, which the environment selects. */
@EnabledIfSystemProperty(named = "oriel.verbs.guest", matches = "true", disabledReason = "VerbsTest runs it")
class RcContractTest extends UcxContractTest {
    @Override
    protected Transport open(Parameters parameters) {
        assertEquals("rc,self", parameters.config().find("UCX_TLS"));
        return new UcxProvider().open(parameters);
    }

    /** UCX always asks the device for write access. Oriel then copies the data instead. */
    @Override
    protected boolean registersReadOnlyPages() {
        return false;
    }
}
