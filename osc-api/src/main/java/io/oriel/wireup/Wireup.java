package io.oriel.wireup;

import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.KeepAliveRing;
import io.oriel.spi.Host;
import io.oriel.transport.ByteArrays;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import io.oriel.transport.TransportProvider.Setup;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Connects a job's processes, on all or on none. They agree twice: first on their version and their addresses within a
 * node, and then, once it is known whether they need one, on their addresses in a fabric. On several nodes they
 * agree once more, on having dialled the ring.
 */
public final class Wireup {
    /** The ways to the other processes, and the ring if they are on several nodes. */
    public record Connections(EndpointTable links, @Nullable KeepAliveRing ring) {}

    // The parts of a process's first card.
    private static final int IDENTITY = 0;
    private static final int NODE_ADDRESS = 1;
    private static final int SECRET = 2;
    private static final int CPU_MASK = 3;

    // The parts of its second.
    private static final int FABRIC_ADDRESS = 0;
    private static final int RING_ADDRESS = 1;

    private final Host host;
    private final @Nullable Endpoint[] near;
    private String transport = TransportSelector.AUTO;
    private @Nullable Transport node;
    private @Nullable Transport fabric;
    private Duration linkTimeout = Duration.ZERO;
    private @Nullable KeepAliveRing ring;

    private Wireup(Host host) {
        this.host = host;
        near = new Endpoint[host.size()];
    }

    public static Connections connect(Host host) {
        Wireup startup = new Wireup(host);
        try {
            return startup.run();
        } catch (RuntimeException e) {
            for (Transport opened : new Transport[] {startup.fabric, startup.node}) {
                if (opened != null) {
                    opened.close();
                }
            }
            FileDescriptorReserve.release();
            if (startup.ring != null) {
                startup.ring.close();
            }
            throw e;
        }
    }

    private Connections run() {
        ByteBuffer[] firstRound = CollectiveCheck.gather(host, this::openNode);
        byte[][][] cards = new byte[host.size()][][];
        for (int process = 0; process < cards.length; process++) {
            cards[process] = ByteArrays.split(firstRound[process]);
            checkSame(cards[0][IDENTITY], process, cards[process][IDENTITY]);
        }
        ByteBuffer[] secondRound = CollectiveCheck.gather(host, () -> connectNodeAndOpenFabric(cards));
        byte[][] addresses = new byte[host.size()][];
        byte[][] doors = new byte[host.size()][];
        for (int process = 0; process < addresses.length; process++) {
            byte[][] card = ByteArrays.split(secondRound[process]);
            addresses[process] = card[FABRIC_ADDRESS];
            doors[process] = card[RING_ADDRESS];
        }
        joinRing(doors);
        boolean forced = fabric != null && !transport.equals(TransportSelector.AUTO);
        return new Connections(
                new EndpointTable(
                        host.rank(), Objects.requireNonNull(node), near, fabric, addresses, forced, nodeCores(cards)),
                ring);
    }

    private int nodeCores(byte[][][] cards) {
        BigInteger union = BigInteger.ZERO;
        for (int process = 0; process < cards.length; process++) {
            if (near[process] != null) {
                union = union.or(new BigInteger(cards[process][CPU_MASK]));
            }
        }
        return CpuAffinity.nodeCores(new BigInteger(cards[host.rank()][CPU_MASK]), union);
    }

    /** One process that has turned the ring off does so for all. */
    private void joinRing(byte[][] doors) {
        KeepAliveRing open = ring;
        if (open == null) {
            return;
        }
        if (Arrays.stream(doors).anyMatch(door -> door.length == 0)) {
            open.close();
            ring = null;
        } else {
            boolean interrupted = Thread.interrupted(); // It would close the channels.
            try {
                CollectiveCheck.run(host, () -> open.dialNext(doors));
                open.admitPrevious();
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    private byte[] openNode() {
        transport = TransportSelector.chosen();
        linkTimeout = KeepAliveRing.timeout();
        node = TransportSelector.provider(TransportSelector.NODE).open(new Setup(host.rank(), host.size(), true, 0));
        String identity = "Oriel " + DefaultEngine.version() + " with transport " + transport;
        byte[] secret = host.rank() == 0 ? randomBytes() : new byte[0];
        return ByteArrays.join(List.of(
                identity.getBytes(StandardCharsets.UTF_8),
                node.address(),
                secret,
                CpuAffinity.ownMask().toByteArray()));
    }

    /** Connects within the node at once, because a process's memory can be opened only while it lives. */
    private byte[] connectNodeAndOpenFabric(byte[][][] cards) {
        Transport local = Objects.requireNonNull(node);
        boolean oneNode = true;
        for (int process = 0; process < cards.length; process++) {
            if (local.reaches(cards[process][NODE_ADDRESS])) {
                near[process] = local.connect(process, cards[process][NODE_ADDRESS]);
            } else {
                oneNode = false;
            }
        }
        TransportProvider provider = TransportSelector.fabric(transport, oneNode);
        ByteBuffer secrets = ByteBuffer.wrap(cards[0][SECRET]);
        if (provider != null) {
            fabric = provider.open(new Setup(host.rank(), host.size(), oneNode, secrets.getLong(0)));
            FileDescriptorReserve.reserve(host.size());
        }
        if (!oneNode && !linkTimeout.isZero()) {
            // A secret of its own, because a dial may try an address that leads to a stranger.
            ring = new KeepAliveRing(
                    new Setup(host.rank(), host.size(), false, secrets.getLong(Long.BYTES)), linkTimeout);
        }
        return ByteArrays.join(
                List.of(fabric == null ? new byte[0] : fabric.address(), ring == null ? new byte[0] : ring.card()));
    }

    private static void checkSame(byte[] first, int process, byte[] theirs) {
        if (!Arrays.equals(first, theirs)) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "rank 0 runs %s, but rank %d runs %s; all ranks need one version and transport"
                            .formatted(
                                    new String(first, StandardCharsets.UTF_8),
                                    process,
                                    new String(theirs, StandardCharsets.UTF_8)));
        }
    }

    /** {@code SecureRandom} reads the same source, but takes far longer to load. */
    private static byte[] randomBytes() {
        try (var random = new DataInputStream(new FileInputStream("/dev/urandom"))) {
            byte[] bytes = new byte[2 * Long.BYTES];
            random.readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
