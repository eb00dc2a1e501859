package io.oriel.rdma.ucx;

import io.oriel.config.Config;
import io.oriel.error.OrielException;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;

/**
 * The provider of the transport {@code ucx}. Every job instantiates it, so it loads jucx and UCX only when it is asked
 * to.
 */
public final class UcxProvider implements TransportProvider {
    @Override
    public String name() {
        return "ucx";
    }

    @Override
    public String describe(Config config) {
        try {
            UcxLoader.load(config);
            return "UCX " + Ucp.version() + " through jucx: messages, reads, writes, and atomics by "
                    + (new UcxConfig(config).atomicsByCpu() ? "the target's CPU" : "the NIC where it has them");
        } catch (OrielException e) {
            return "unavailable: " + e.getMessage();
        }
    }

    @Override
    public Transport open(Parameters parameters) {
        UcxLoader.load(parameters.config());
        return UcxTransport.open(parameters);
    }
}
