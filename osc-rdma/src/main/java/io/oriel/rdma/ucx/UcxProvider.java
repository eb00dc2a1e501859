package io.oriel.rdma.ucx;

import io.oriel.config.Config;
import io.oriel.error.OrielException;
import io.oriel.transport.NetworkProvider;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;

/**
 * The provider of the transport {@code ucx}. It loads jucx and UCX only when it is asked
 * to.
 */
public final class UcxProvider implements NetworkProvider {
    @Override
    public String name() {
        return "ucx";
    }

    @Override
    public String describe(Config config) {
        try (Transport transport = open(new Parameters(0, 1, true, 0, config))) {
            return "on one node, " + transport.capabilities() + "\nbetween nodes, "
                    + new UcxConfig(config).describeDevices();
        } catch (OrielException e) {
            return "unavailable: " + e.getMessage();
        }
    }

    @Override
    public boolean isInstalled(Config config) {
        try {
            UcxLoader.load(config);
            return true;
        } catch (OrielException _) {
            return false;
        }
    }

    @Override
    public Transport open(Parameters parameters) {
        // The ranks of one process take turns, because each sets the variables that its context reads.
        synchronized (UcxProvider.class) {
            UcxLoader.load(parameters.config());
            return new UcxTransport(parameters);
        }
    }
}
