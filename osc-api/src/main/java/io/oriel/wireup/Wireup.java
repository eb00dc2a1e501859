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
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Connects a job's ranks, and fails on all of them or on none. In a first all-gather, the ranks exchange their versions
 * and their shared-memory addresses. That tells them whether they need a network. In a second, they exchange their
 * network addresses. A job on several nodes has a third round, in which they connect the {@link KeepAliveRing}.
 */
public final class Wireup {

    // The parts of what a rank publishes in the first round.
    private static final int IDENTITY = 0;
    private static final int SM_ADDRESS = 1;
    private static final int SECRET = 2;
    private static final int CPU_MASK = 3;
    private static final int SHARED_SETTINGS = 4;
    private static final int KERNEL = 5;
    private static final int NETWORK_NAMESPACE = 6;

    // The parts of what it publishes in the second.
    private static final int NETWORK_ADDRESS = 0;
    private static final int RING_ADDRESS = 1;
    private static final int NETWORK_NAME = 2;
    private static final int NODE = 3;

    private final Host host;
    private final Config config;
    private final List<String> sharedSettings;
    private final @Nullable Endpoint[] localEndpoints;
    private String transport = TransportSelector.AUTO;
    private @Nullable Transport smTransport;
    private @Nullable Transport networkTransport;
    private String networkName = "";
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
        ByteBuffer[] firstRound = CollectiveCheck.allGather(host, this::openSharedMemory);
        byte[][][] records = new byte[host.size()][][];
        for (int worldRank = 0; worldRank < records.length; worldRank++) {
            records[worldRank] = ByteArrays.split(firstRound[worldRank]);
            checkSame(records[0][IDENTITY], worldRank, records[worldRank][IDENTITY]);
            checkSharedSettings(records, 0, worldRank);
            checkSharedSettings(records, worldRank, 0);
        }
        ByteBuffer[] secondRound = CollectiveCheck.allGather(host, () -> connectLocalAndOpenNetwork(records));
        byte[][] addresses = new byte[host.size()][];
        byte[][] ringAddresses = new byte[host.size()][];
        int[] nodes = new int[host.size()];
        for (int worldRank = 0; worldRank < addresses.length; worldRank++) {
            byte[][] record = ByteArrays.split(secondRound[worldRank]);
            addresses[worldRank] = record[NETWORK_ADDRESS];
            nodes[worldRank] = ByteBuffer.wrap(record[NODE]).getInt();
            ringAddresses[worldRank] = record[RING_ADDRESS];
            checkSameNetwork(worldRank, new String(record[NETWORK_NAME], StandardCharsets.UTF_8));
        }
        joinRing(ringAddresses);
        boolean forced = networkTransport != null && !transport.equals(TransportSelector.AUTO);
        var failure = new JobFailure(host.rank(), config.isEmbedded());
        var endpoints = new EndpointTable(
                host.rank(),
                Objects.requireNonNull(smTransport),
                localEndpoints,
                smAddresses(records),
                networkTransport,
                addresses,
                forced,
                nodeCores(records),
                failure::record);
        endpoints.setNodes(nodes);
        return new MessagingCore(config, endpoints, new FailureDetector(endpoints, failure, ring));
    }

    private byte[][] smAddresses(byte[][][] records) {
        byte[][] addresses = new byte[records.length][];
        byte[] none = {};
        Arrays.setAll(
                addresses, worldRank -> localEndpoints[worldRank] == null ? none : records[worldRank][SM_ADDRESS]);
        return addresses;
    }

    private int nodeCores(byte[][][] records) {
        BigInteger union = BigInteger.ZERO;
        for (int worldRank = 0; worldRank < records.length; worldRank++) {
            if (localEndpoints[worldRank] != null) {
                union = union.or(new BigInteger(records[worldRank][CPU_MASK]));
            }
        }
        return CpuAffinity.nodeCores(new BigInteger(records[host.rank()][CPU_MASK]), union);
    }

    /** Connects the ring. If any rank has turned the ring off, no rank uses it. */
    private void joinRing(byte[][] ringAddresses) {
        KeepAliveRing open = ring;
        if (open == null) {
            return;
        }
        if (Arrays.stream(ringAddresses).anyMatch(address -> address.length == 0)) {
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

    private byte[] openSharedMemory() {
        transport = TransportSelector.chosen(config);
        linkTimeout = KeepAliveRing.timeout(config);
        int _ = Parameters.contextWorkers(config);
        smTransport = TransportSelector.provider(TransportSelector.SHARED_MEMORY)
                .open(new Parameters(host.rank(), host.size(), true, 0, config));
        String identity = "Oriel " + OrielVersion.get() + " with transport " + transport;
        // These are the two secrets and the job's id.
        byte[] secret = host.rank() == 0 ? RandomBytes.read(3 * Long.BYTES) : new byte[0];
        return ByteArrays.join(List.of(
                identity.getBytes(StandardCharsets.UTF_8),
                smTransport.worker(0).address(),
                secret,
                CpuAffinity.ownMask().toByteArray(),
                String.join(" ", sharedSettings).getBytes(StandardCharsets.UTF_8),
                KernelIdentity.bootId().getBytes(StandardCharsets.UTF_8),
                KernelIdentity.namespace("net").getBytes(StandardCharsets.UTF_8)));
    }

    /** Connects to the local ranks at once, because a process's memory can be opened only while it is alive. */
    private byte[] connectLocalAndOpenNetwork(byte[][][] records) {
        Transport local = Objects.requireNonNull(smTransport);
        boolean singleNode = true;
        boolean loopback = true;
        boolean partitioned = false;
        int localRank = 0;
        int firstLocal = host.rank();
        for (int worldRank = 0; worldRank < records.length; worldRank++) {
            if (local.reaches(records[worldRank][SM_ADDRESS])) {
                localEndpoints[worldRank] = local.worker(0).connect(worldRank, records[worldRank][SM_ADDRESS]);
                firstLocal = Math.min(firstLocal, worldRank);
                localRank += worldRank < host.rank() ? 1 : 0;
            } else {
                singleNode = false;
                partitioned |= Arrays.equals(records[worldRank][KERNEL], records[host.rank()][KERNEL]);
            }
            loopback &= Arrays.equals(records[worldRank][KERNEL], records[0][KERNEL])
                    && Arrays.equals(records[worldRank][NETWORK_NAMESPACE], records[0][NETWORK_NAMESPACE]);
        }
        TransportProvider provider = TransportSelector.networkProvider(transport, singleNode, config);
        ByteBuffer secrets = ByteBuffer.wrap(records[0][SECRET]);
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
                    partitioned));
            networkName = provider.name();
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
        return ByteArrays.join(List.of(
                networkTransport == null
                        ? new byte[0]
                        : networkTransport.worker(0).address(),
                ring == null ? new byte[0] : ring.address(),
                networkName.getBytes(StandardCharsets.UTF_8),
                ByteBuffer.allocate(Integer.BYTES).putInt(firstLocal).array()));
    }

    /** With {@code auto}, the nodes choose different transports if only some of them have libfabric. */
    private void checkSameNetwork(int worldRank, String theirs) {
        if (!theirs.equals(networkName)) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "this rank has found transport %s, but rank %d has found %s: install the same libraries on all nodes, or set ORIEL_TRANSPORT"
                            .formatted(networkName, worldRank, theirs));
        }
    }

    private static void checkSame(byte[] first, int worldRank, byte[] theirs) {
        if (!Arrays.equals(first, theirs)) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "rank 0 runs %s, but rank %d runs %s; all ranks need one version and transport"
                            .formatted(
                                    new String(first, StandardCharsets.UTF_8),
                                    worldRank,
                                    new String(theirs, StandardCharsets.UTF_8)));
        }
    }

    /**
     * Throws if a setting is on in one rank but not in another. Some launchers pass a variable to the ranks of one node
     * only.
     */
    private static void checkSharedSettings(byte[][][] records, int rank, int other) {
        if (Arrays.equals(records[rank][SHARED_SETTINGS], records[other][SHARED_SETTINGS])) {
            return;
        }
        List<String> others =
                List.of(new String(records[other][SHARED_SETTINGS], StandardCharsets.UTF_8).split(" ", -1));
        for (String name : new String(records[rank][SHARED_SETTINGS], StandardCharsets.UTF_8).split(" ", -1)) {
            if (!name.isEmpty() && !others.contains(name)) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "rank %d has %s, but rank %d has not; give it to all ranks, as mpirun does with -x %2$s"
                                .formatted(rank, name, other));
            }
        }
    }
}
