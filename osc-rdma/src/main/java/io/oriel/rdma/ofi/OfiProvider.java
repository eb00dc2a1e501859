package io.oriel.rdma.ofi;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.SavedSignalHandlers;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.NetworkProvider;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;

/**
 * The provider of the transport {@code ofi}. It loads libfabric only when it is asked to.
 */
public final class OfiProvider implements NetworkProvider {
    @Override
    public String name() {
        return "ofi";
    }

    @Override
    public String describe(Config config) {
        try {
            return "on one node, " + describeOneNode(config) + "\nbetween nodes, " + describeBetweenNodes(config);
        } catch (OrielException e) {
            return "unavailable: " + e.reason();
        }
    }

    @Override
    public boolean isInstalled(Config config) {
        try {
            Libfabric.load(config);
            return true;
        } catch (OrielException e) {
            return e.errorClass() == ErrorClass.ARG;
        }
    }

    private static String describeOneNode(Config config) {
        try (OfiTransport transport = OfiTransport.open(new Parameters(0, 1, true, 0, config), FabricHints.DEFAULT)) {
            return transport.capabilities().toString();
        }
    }

    /** Only asks libfabric, because opening an endpoint would listen on the network. */
    private static String describeBetweenNodes(Config config) {
        var parameters = new Parameters(0, 1, false, 0, config);
        Libfabric library = Libfabric.load(config);
        try (SavedSignalHandlers _ = SavedSignalHandlers.save();
                FabricInfo info = new ProviderSelector(
                                library, FabricHints.DEFAULT, parameters, ListenInterface.choose(parameters))
                        .choose()) {
            return "provider %s on %s; RMA by %s"
                    .formatted(info.name(), info.device(), info.offloadsRma() ? "the device" : "software");
        } catch (OrielException e) {
            return "none: " + e.reason();
        }
    }

    @Override
    public Transport open(Parameters parameters) {
        return OfiTransport.open(parameters, FabricHints.DEFAULT);
    }
}
