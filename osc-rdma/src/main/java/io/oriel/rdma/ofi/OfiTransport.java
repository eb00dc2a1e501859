package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.spi.Backend;
import io.oriel.spi.BackendProvider;

/** The transport {@code ofi}. Every job instantiates it, so it loads nothing until it is asked to. */
public final class OfiTransport implements BackendProvider {
    @Override
    public String name() {
        return "ofi";
    }

    @Override
    public String describe() {
        return "unavailable, because this build has no libfabric backend";
    }

    @Override
    public Backend open(Setup setup) {
        throw new OrielException(ErrorClass.OTHER, "transport ofi is " + describe());
    }
}
