package io.oriel.rdma.ucx;

import io.oriel.backend.Backend;
import io.oriel.backend.BackendProvider;
import io.oriel.error.OrielException;

/** The transport {@code ucx}. Every job makes one, so it touches neither jucx nor UCX until it is asked to. */
public final class UcxTransport implements BackendProvider {
    @Override
    public String name() {
        return "ucx";
    }

    @Override
    public String describe() {
        try {
            Library.load();
            return "UCX " + Ucp.version() + " through jucx: messages, reads, writes, and atomics by "
                    + (Settings.atomicsByCpu() ? "the target's CPU" : "the NIC where it has them");
        } catch (OrielException e) {
            return "unavailable: " + e.getMessage();
        }
    }

    @Override
    public Backend open(Setup setup) {
        Library.load();
        return UcxBackend.open(setup);
    }
}
