package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.SavedSignalHandlers;
import io.oriel.transport.Capabilities;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The libfabric transport of one process. Memory is exposed in the domain of the primary worker. The further workers are
 * the contexts of one scalable endpoint where the provider has those, and otherwise have a domain and an endpoint each.
 */
final class OfiTransport implements Transport {
    private final Parameters parameters;
    private final Libfabric library;
    private final FabricInfo info;
    private final OfiWorker primary;
    private final Capabilities capabilities;

    /** How many of the further workers belong to the scalable endpoint. */
    private final int contexts;

    // This object's monitor protects these fields.
    private final Map<Integer, OfiWorker> workers = new HashMap<>();
    private final List<OfiDomain> domains = new ArrayList<>();
    private @Nullable OfiDomain scalable;
    private boolean aborted;
    private boolean closed;

    private OfiTransport(Parameters parameters, Libfabric library, FabricInfo info) {
        this.parameters = parameters;
        this.library = library;
        this.info = info;
        try {
            contexts = info.hasScalableEndpoints()
                    ? (int) Math.min(Parameters.contextWorkers(parameters.config()), info.maxContexts())
                    : 0;
            primary = worker(0);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        // An emulated read or write costs one system call and one reply whatever its size. For long data, that is
        // cheaper than the copies of a message.
        long rmaThreshold = info.offloadsRma() ? 1 : Transport.STANDARD_MESSAGE_BYTES;
        capabilities = new Capabilities(
                "%s, provider %s on %s".formatted(library, info.name(), info.device()),
                info.offloadsRma(),
                info.requiresMrMode(FabricAbi.FI_MR_LOCAL),
                rmaThreshold,
                info.traits().maxMessageBytes(),
                primary.atomics(),
                info.traits().allowsFurtherWorkers());
    }

    /** The ranks of one process take turns, because opening changes the environment and the signal handlers. */
    static synchronized OfiTransport open(Parameters parameters, FabricHints fabricHints) {
        ListenInterface listenInterface = ListenInterface.choose(parameters);
        Libfabric library = Libfabric.load(parameters.config());
        Libfabric.setProviderDefaults(parameters);
        // Providers install signal handlers when they start.
        try (SavedSignalHandlers _ = SavedSignalHandlers.save()) {
            return new OfiTransport(
                    parameters,
                    library,
                    new ProviderSelector(library, fabricHints, parameters, listenInterface).choose());
        }
    }

    FabricInfo info() {
        return info;
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    @Override
    public synchronized OfiWorker worker(int index) {
        OfiWorker worker = workers.get(index);
        if (worker == null) {
            if (closed) {
                throw new OrielException(ErrorClass.OTHER, "the job is closed");
            }
            try (SavedSignalHandlers _ = SavedSignalHandlers.save()) {
                worker = index == 0 || index > contexts ? openEndpoint(index) : openContext(index);
            }
            workers.put(index, worker);
        }
        return worker;
    }

    @Override
    public MemoryRegion register(long address, long bytes, Access access) {
        return primary.registerRemote(address, bytes, access);
    }

    @Override
    public synchronized void announceFinalize() {
        workers.values().forEach(OfiWorker::announceFinalize);
    }

    @Override
    public synchronized void announceAbort() {
        aborted = true;
    }

    /** Only the primary worker delivers its last messages. Those of the others were for windows, which all ranks have released. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            try {
                workers.forEach((index, worker) -> worker.close(index == 0 && !aborted));
            } finally {
                domains.forEach(OfiDomain::close);
                info.close();
            }
        }
    }

    /** Tells whether any worker belongs to a scalable endpoint. */
    synchronized boolean usesScalableEndpoint() {
        return scalable != null;
    }

    private OfiWorker openEndpoint(int index) {
        var domain = new OfiDomain(library, info, parameters.worldSize(), 0);
        try {
            var worker = new OfiWorker(parameters, library, domain, index, 0);
            domains.add(domain);
            return worker;
        } catch (RuntimeException e) {
            domain.close();
            throw e;
        }
    }

    private OfiWorker openContext(int index) {
        if (scalable == null) {
            scalable = new OfiDomain(library, info, parameters.worldSize(), contexts);
            domains.add(scalable);
        }
        return new OfiWorker(parameters, library, scalable, index, index - 1);
    }
}
