package io.oriel.rdma.ofi;

import io.oriel.backend.Backend;
import io.oriel.backend.BackendProvider;
import io.oriel.backend.FabricAtomics;
import io.oriel.error.OrielException;

/** The transport {@code ofi}. Every job instantiates it, so it loads nothing until it is asked to. */
public final class OfiTransport implements BackendProvider {
    @Override
    public String name() {
        return "ofi";
    }

    @Override
    public String describe() {
        try (OfiBackend backend = OfiBackend.open(new Setup(0, 1, true, 0), Wishes.USUAL)) {
            boolean atomics = backend.atomics().maxWords(FabricAtomics.Operation.ADD, Long.BYTES) > 0;
            return "%s; on one node, provider %s, %s atomics of its own"
                    .formatted(Library.load(), backend.provider().name(), atomics ? "with" : "without");
        } catch (OrielException e) {
            return "unavailable: " + e.reason();
        }
    }

    @Override
    public Backend open(Setup setup) {
        return OfiBackend.open(setup, Wishes.USUAL);
    }
}
