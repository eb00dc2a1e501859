package io.oriel.rdma.ofi;

import io.oriel.config.Config;
import io.oriel.error.OrielException;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;

/**
 * The provider of the transport {@code ofi}. Every job instantiates it, so it loads libfabric only when it is asked to.
 */
public final class OfiProvider implements TransportProvider {
    @Override
    public String name() {
        return "ofi";
    }

    @Override
    public String describe(Config config) {
        try (OfiTransport transport = OfiTransport.open(new Parameters(0, 1, true, 0, config), FabricHints.DEFAULT)) {
            boolean atomics = transport.atomics().maxWords(AtomicCapabilities.Operation.ADD, Long.BYTES) > 0;
            return "%s; on one node, provider %s, %s atomics of its own"
                    .formatted(Libfabric.load(config), transport.info().name(), atomics ? "with" : "without");
        } catch (OrielException e) {
            return "unavailable: " + e.reason();
        }
    }

    @Override
    public Transport open(Parameters parameters) {
        return OfiTransport.open(parameters, FabricHints.DEFAULT);
    }
}
