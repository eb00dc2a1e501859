package io.oriel.wireup;

import io.oriel.config.Config;
import io.oriel.config.OrielVersion;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.failure.KeepAliveRing;
import io.oriel.progress.MessagingCore;
import io.oriel.spi.Host;
import io.oriel.transport.ByteArrays;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.KernelIdentity;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.wireup.AddressExchange.Part;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Connects a job's ranks, and fails on all of them or on none. In a first {@link AddressExchange}, the ranks compare their versions,
 * find out which of them share a node, and offer their shared-memory addresses. That tells them whether they need a network. In a second, they offer their
 * network addresses. A job on several nodes has a third round, in which they connect the {@link KeepAliveRing}.
 */
public final class Wireup {

    // The addresses that a rank offers in the first round.
    private static final int SM_ADDRESS = 0;
    private static final int CPU_MASK = 1;

    // Those that it offers in the second.
    private static final int NETWORK_ADDRESS = 0;
    private static final int RING_ADDRESS = 1;

    // The summary of the second round has a rank, whether all have a ring, and the name of the network transport.
    private static final int HAVE_RING = Integer.BYTES;
    private static final int NETWORK_NAME = HAVE_RING + 1;

    private final Host host;
    private final Config config;
    private final List<String> sharedSettings;
    private final @Nullable Endpoint[] localEndpoints;
    private final Map<Integer, byte[]> smAddresses = new HashMap<>();
    private int nodeCores;
    private boolean prefetches;
    private String transport = TransportSelector.AUTO;
    private @Nullable Transport smTransport;
    private @Nullable Transport networkTransport;

    private boolean hasReserved;
    private Duration linkTimeout = Duration.ZERO;
    private @Nullable KeepAliveRing ring;

    private Wireup(Host host, Config config, List<String> sharedSettings) {
        this.config = config;
        this.sharedSettings = sharedSettings;
        this.host = host;
        localEndpoints = new Endpoint[host.size()];
    }

    /**
     * Connects to the other ranks. This is collective.
     *
     * @param sharedSettings the names of the settings that are on in this rank, and that must be on in all ranks or in none
     */
    public static MessagingCore connect(Host host, Config config, List<String> sharedSettings) {
        Wireup wireup = new Wireup(host, config, sharedSettings);
        try {
            return wireup.run();
        } catch (RuntimeException e) {
            for (Transport opened : new Transport[] {wireup.networkTransport, wireup.smTransport}) {
                if (opened != null) {
                    opened.close();
                }
            }
            if (wireup.hasReserved) {
                FileDescriptorReserve.release();
            }
            if (wireup.ring != null) {
                wireup.ring.close();
            }
            throw e;
        }
    }

    private MessagingCore run() {
        var first = new AddressExchange(
                host, this::openSharedMemory, (lower, higher) -> JoinSummary.combine(lower, higher, host.size()));
        JoinSummary job = JoinSummary.read(first.summary());
        NodeMap nodes = NodeMap.read(job.nodes());
        var second = new AddressExchange(
                host, () -> openNetwork(job, nodes, connectLocal(nodes, first)), Wireup::combineNetworks);
        joinRing(second.summary()[HAVE_RING] != 0, rank -> ByteArrays.split(second.addressesOf(rank))[RING_ADDRESS]);

        boolean forced = networkTransport != null && !transport.equals(TransportSelector.AUTO);
        var failure = new JobFailure(host.rank(), config.isEmbedded());
        var endpoints = new EndpointTable(
                host.rank(),
                Objects.requireNonNull(smTransport),
                localEndpoints,
                rank -> Objects.requireNonNull(smAddresses.get(rank)),
                networkTransport,
                rank -> ByteArrays.split(second.addressesOf(rank))[NETWORK_ADDRESS],
                forced,
                nodeCores,
                failure::record);
        endpoints.setNodes(nodes.nodeOfRank());
        return new MessagingCore(config, endpoints, new FailureDetector(endpoints, failure, ring));
    }

    /** Connects the ring. If any rank has turned the ring off, no rank uses it. */
    private void joinRing(boolean allHaveOne, IntFunction<byte[]> ringAddresses) {
        KeepAliveRing open = ring;
        if (open == null) {
            return;
        }
        if (!allHaveOne) {
            open.close();
            ring = null;
        } else {
            boolean interrupted = Thread.interrupted(); // A set interrupt flag would close the socket channels.
            try {
                CollectiveCheck.run(host, () -> open.connectToNext(ringAddresses));
                open.acceptPrevious();
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    private Part openSharedMemory() {
        // Metrics and the checker make collective calls of the host later on, during which no address could be looked
        // up.
        prefetches = host.size() <= AddressExchange.prefetchRanks(config) || !sharedSettings.isEmpty();
        transport = TransportSelector.chosen(config);
        linkTimeout = KeepAliveRing.timeout(config);
        int _ = Parameters.contextWorkers(config);
        smTransport = TransportSelector.provider(TransportSelector.SHARED_MEMORY)
                .open(new Parameters(host.rank(), host.size(), true, 0, config));
        String identity = "Oriel " + OrielVersion.get() + " with transport " + transport;
        // These are the two secrets and the job's id.
        byte[] secret = host.rank() == 0 ? RandomBytes.read(3 * Long.BYTES) : new byte[0];
        String kernel = KernelIdentity.bootId();
        var summary = new JoinSummary(
                host.rank(),
                identity,
                String.join(" ", sharedSettings),
                kernel + " " + KernelIdentity.namespace("net"),
                secret,
                NodeMap.of(smTransport.node(), kernel));
        return new Part(
                summary.toBytes(),
                ByteArrays.join(List.of(
                        smTransport.worker(0).address(), CpuAffinity.ownMask().toByteArray())),
                prefetches);
    }

    /** Connects to the local ranks at once, because a process's memory can be opened only while it is alive. Returns this rank's position among them. */
    private int connectLocal(NodeMap nodes, AddressExchange first) {
        int[] nodeOf = nodes.nodeOfRank();
        int localRank = 0;
        BigInteger cores = BigInteger.ZERO;
        for (int rank = 0; rank < nodeOf.length; rank++) {
            if (nodeOf[rank] == nodeOf[host.rank()]) {
                byte[][] theirs = ByteArrays.split(first.addressesOf(rank));
                smAddresses.put(rank, theirs[SM_ADDRESS]);
                localEndpoints[rank] =
                        Objects.requireNonNull(smTransport).worker(0).connect(rank, theirs[SM_ADDRESS]);
                cores = cores.or(new BigInteger(theirs[CPU_MASK]));
                localRank += rank < host.rank() ? 1 : 0;
            }
        }
        nodeCores = CpuAffinity.nodeCores(CpuAffinity.ownMask(), cores);
        return localRank;
    }

    private Part openNetwork(JoinSummary job, NodeMap nodes, int localRank) {
        boolean singleNode = nodes.isSingleNode();
        boolean loopback = !job.loopback().isEmpty();
        TransportProvider provider = TransportSelector.networkProvider(transport, singleNode, config);
        ByteBuffer secrets = ByteBuffer.wrap(job.secrets());
        if (provider != null) {
            networkTransport = provider.open(new Parameters(
                    host.rank(),
                    host.size(),
                    singleNode || loopback,
                    secrets.getLong(0),
                    config,
                    secrets.getLong(2 * Long.BYTES),
                    localRank,
                    !transport.equals(TransportSelector.AUTO),
                    nodes.sharesKernel(host.rank())));
            if (!singleNode) {
                System.getLogger("io.oriel")
                        .log(
                                System.Logger.Level.DEBUG,
                                "rank {0} uses {1}",
                                host.rank(),
                                networkTransport.capabilities());
            }
            hasReserved = true;
            FileDescriptorReserve.reserve(host.size());
        }
        if (!singleNode && linkTimeout.isZero() && config.isEmbedded()) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "ORIEL_LINK_TIMEOUT is off, but an embedded job on several nodes has no other way to notice a failure");
        }
        if (!singleNode && !linkTimeout.isZero()) {
            // The ring has a secret of its own, because it may try an address that leads to a host outside the job.
            ring = new KeepAliveRing(
                    new Parameters(host.rank(), host.size(), loopback, secrets.getLong(Long.BYTES), config),
                    linkTimeout);
        }
        byte[] name = (provider == null ? "" : provider.name()).getBytes(StandardCharsets.UTF_8);
        return new Part(
                ByteBuffer.allocate(NETWORK_NAME + name.length)
                        .putInt(host.rank())
                        .put((byte) (ring == null ? 0 : 1))
                        .put(name)
                        .array(),
                ByteArrays.join(List.of(
                        networkTransport == null
                                ? new byte[0]
                                : networkTransport.worker(0).address(),
                        ring == null ? new byte[0] : ring.address())),
                prefetches);
    }

    /** With {@code auto}, the nodes choose different transports if only some of them have libfabric. */
    private static byte[] combineNetworks(byte[] lower, byte[] higher) {
        if (!networkName(lower).equals(networkName(higher))) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "rank %d has found transport %s, but rank %d has found %s: install the same libraries on all nodes, or set ORIEL_TRANSPORT"
                            .formatted(
                                    ByteBuffer.wrap(lower).getInt(),
                                    networkName(lower),
                                    ByteBuffer.wrap(higher).getInt(),
                                    networkName(higher)));
        }
        byte[] both = lower.clone();
        both[HAVE_RING] &= higher[HAVE_RING];
        return both;
    }

    private static String networkName(byte[] summary) {
        return new String(summary, NETWORK_NAME, summary.length - NETWORK_NAME, StandardCharsets.UTF_8);
    }
}
