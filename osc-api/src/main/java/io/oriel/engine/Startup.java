package io.oriel.engine;

import io.oriel.backend.Backend;
import io.oriel.backend.BackendProvider;
import io.oriel.backend.BackendProvider.Setup;
import io.oriel.backend.Link;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.fault.Ring;
import io.oriel.progress.Codec;
import io.oriel.progress.Links;
import io.oriel.spi.Host;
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
final class Startup {
    /** The ways to the other processes, and the ring if they are on several nodes. */
    record Connections(Links links, @Nullable Ring ring) {}

    // The parts of a process's first card.
    private static final int IDENTITY = 0;
    private static final int NODE_ADDRESS = 1;
    private static final int SECRET = 2;
    private static final int CPU_MASK = 3;

    // The parts of its second.
    private static final int FABRIC_ADDRESS = 0;
    private static final int RING_ADDRESS = 1;

    private final Host host;
    private final @Nullable Link[] near;
    private String transport = Backends.AUTO;
    private @Nullable Backend node;
    private @Nullable Backend fabric;
    private Duration linkTimeout = Duration.ZERO;
    private @Nullable Ring ring;

    private Startup(Host host) {
        this.host = host;
        near = new Link[host.size()];
    }

    static Connections connect(Host host) {
        Startup startup = new Startup(host);
        try {
            return startup.run();
        } catch (RuntimeException e) {
            for (Backend opened : new Backend[] {startup.fabric, startup.node}) {
                if (opened != null) {
                    opened.close();
                }
            }
            Descriptors.release();
            if (startup.ring != null) {
                startup.ring.close();
            }
            throw e;
        }
    }

    private Connections run() {
        ByteBuffer[] firstRound = Agreement.gather(host, this::openNode);
        byte[][][] cards = new byte[host.size()][][];
        for (int process = 0; process < cards.length; process++) {
            cards[process] = Codec.split(firstRound[process]);
            checkSame(cards[0][IDENTITY], process, cards[process][IDENTITY]);
        }
        ByteBuffer[] secondRound = Agreement.gather(host, () -> connectNodeAndOpenFabric(cards));
        byte[][] addresses = new byte[host.size()][];
        byte[][] doors = new byte[host.size()][];
        for (int process = 0; process < addresses.length; process++) {
            byte[][] card = Codec.split(secondRound[process]);
            addresses[process] = card[FABRIC_ADDRESS];
            doors[process] = card[RING_ADDRESS];
        }
        joinRing(doors);
        boolean forced = fabric != null && !transport.equals(Backends.AUTO);
        return new Connections(
                new Links(host.rank(), Objects.requireNonNull(node), near, fabric, addresses, forced, nodeCores(cards)),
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
        Ring open = ring;
        if (open == null) {
            return;
        }
        if (Arrays.stream(doors).anyMatch(door -> door.length == 0)) {
            open.close();
            ring = null;
        } else {
            boolean interrupted = Thread.interrupted(); // It would close the channels.
            try {
                Agreement.run(host, () -> open.dialNext(doors));
                open.admitPrevious();
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    private byte[] openNode() {
        transport = Backends.chosen();
        linkTimeout = Ring.timeout();
        node = Backends.provider(Backends.NODE).open(new Setup(host.rank(), host.size(), true, 0));
        String identity = "Oriel " + Core.version() + " with transport " + transport;
        byte[] secret = host.rank() == 0 ? randomBytes() : new byte[0];
        return Codec.join(List.of(
                identity.getBytes(StandardCharsets.UTF_8),
                node.address(),
                secret,
                CpuAffinity.ownMask().toByteArray()));
    }

    /** Connects within the node at once, because a process's memory can be opened only while it lives. */
    private byte[] connectNodeAndOpenFabric(byte[][][] cards) {
        Backend local = Objects.requireNonNull(node);
        boolean oneNode = true;
        for (int process = 0; process < cards.length; process++) {
            if (local.reaches(cards[process][NODE_ADDRESS])) {
                near[process] = local.connect(process, cards[process][NODE_ADDRESS]);
            } else {
                oneNode = false;
            }
        }
        BackendProvider provider = Backends.fabric(transport, oneNode);
        ByteBuffer secrets = ByteBuffer.wrap(cards[0][SECRET]);
        if (provider != null) {
            fabric = provider.open(new Setup(host.rank(), host.size(), oneNode, secrets.getLong(0)));
            Descriptors.reserve(host.size());
        }
        if (!oneNode && !linkTimeout.isZero()) {
            // A secret of its own, because a dial may try an address that leads to a stranger.
            ring = new Ring(new Setup(host.rank(), host.size(), false, secrets.getLong(Long.BYTES)), linkTimeout);
        }
        return Codec.join(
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
