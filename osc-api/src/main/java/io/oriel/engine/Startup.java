package io.oriel.engine;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.Codec;
import io.oriel.progress.Links;
import io.oriel.spi.Backend;
import io.oriel.spi.BackendProvider;
import io.oriel.spi.BackendProvider.Setup;
import io.oriel.spi.Host;
import io.oriel.spi.Link;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Connects a job's processes, on all or on none. They agree twice: first on their version and their addresses within a
 * node, and then, once it is known whether they need one, on their addresses in a fabric.
 */
final class Startup {
    // The parts of a process's first card.
    private static final int IDENTITY = 0;
    private static final int NODE_ADDRESS = 1;
    private static final int SECRET = 2;

    private final Host host;
    private final @Nullable Link[] near;
    private String transport = Backends.AUTO;
    private @Nullable Backend node;
    private @Nullable Backend fabric;

    private Startup(Host host) {
        this.host = host;
        near = new Link[host.size()];
    }

    static Links connect(Host host) {
        Startup startup = new Startup(host);
        try {
            return startup.run();
        } catch (RuntimeException e) {
            for (Backend opened : new Backend[] {startup.fabric, startup.node}) {
                if (opened != null) {
                    opened.close();
                }
            }
            throw e;
        }
    }

    private Links run() {
        ByteBuffer[] firstRound = Agreement.gather(host, this::openNode);
        byte[][][] cards = new byte[host.size()][][];
        for (int process = 0; process < cards.length; process++) {
            cards[process] = Codec.split(firstRound[process]);
            checkSame(cards[0][IDENTITY], process, cards[process][IDENTITY]);
        }
        ByteBuffer[] secondRound = Agreement.gather(host, () -> connectNodeAndOpenFabric(cards));
        byte[][] addresses = new byte[host.size()][];
        for (int process = 0; process < addresses.length; process++) {
            addresses[process] = new byte[secondRound[process].remaining()];
            secondRound[process].get(addresses[process]);
        }
        boolean forced = fabric != null && !transport.equals(Backends.AUTO);
        return new Links(host.rank(), Objects.requireNonNull(node), near, fabric, addresses, forced);
    }

    private byte[] openNode() {
        transport = Backends.chosen();
        node = Backends.provider(Backends.NODE).open(new Setup(host.rank(), host.size(), true, 0));
        String identity = "Oriel " + Core.version() + " with transport " + transport;
        byte[] secret = host.rank() == 0 ? randomBytes() : new byte[0];
        return Codec.join(List.of(identity.getBytes(StandardCharsets.UTF_8), node.address(), secret));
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
        if (provider == null) {
            return new byte[0];
        }
        long secret = ByteBuffer.wrap(cards[0][SECRET]).getLong();
        fabric = provider.open(new Setup(host.rank(), host.size(), oneNode, secret));
        return fabric.address();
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
            byte[] bytes = new byte[Long.BYTES];
            random.readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
