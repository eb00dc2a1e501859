package io.oriel.rdma.ofi;

import io.oriel.error.OrielException;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;

/** The transport {@code ofi}. Every job instantiates it, so it loads nothing until it is asked to. */
public final class OfiProvider implements TransportProvider {
    @Override
    public String name() {
        return "ofi";
    }

    @Override
    public String describe() {
        try (OfiTransport backend = OfiTransport.open(new Setup(0, 1, true, 0), FabricHints.USUAL)) {
            boolean atomics = backend.atomics().maxWords(AtomicCapabilities.Operation.ADD, Long.BYTES) > 0;
            return "%s; on one node, provider %s, %s atomics of its own"
                    .formatted(Libfabric.load(), backend.provider().name(), atomics ? "with" : "without");
        } catch (OrielException e) {
            return "unavailable: " + e.reason();
        }
    }

    @Override
    public Transport open(Setup setup) {
        return OfiTransport.open(setup, FabricHints.USUAL);
    }
}
