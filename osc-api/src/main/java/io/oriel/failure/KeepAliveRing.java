package io.oriel.failure;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.TransportProvider.Parameters;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * Detects failures between nodes. Each process keeps an idle TCP connection to the next rank, so the connections form a
 * ring. The kernel closes the connections of a process that dies, answers keep-alive probes for a process that is only
 * stopped, and gives up on a link that is cut. A process that learns of a failure tells both its neighbours, so the
 * notice travels round the ring in both directions.
 *
 * <p>A connection carries at most one notice in each direction. A notice consists of its kind (4 bytes), the rank that
 * it is about (4) and the rank that saw the failure (4). One thread uses the ring at a time, but any thread may call
 * {@link #signal}.
 */
public final class KeepAliveRing implements AutoCloseable {
    static final String SETTING = "ORIEL_LINK_TIMEOUT";

    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

    // The kernel counts keep-alive times in whole seconds. It needs at least one second of silence, and at most nine
    // hours, before its first probe.
    private static final Duration SHORTEST_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration LONGEST_TIMEOUT = Duration.ofHours(24);

    private static final Duration NOTICE_DELAY = Duration.ofMillis(200);
    private static final int NOTICE_BYTES = 3 * Integer.BYTES;
    private static final int FIN = 0;
    private static final int DIED = 1;
    private static final int UNREACHABLE = 2;
    private static final int ABORTED = 3;

    /** The number of probes in a row that must be lost. A short time-out gets fewer, because each needs a second. */
    private static final int PROBES = 9;

    private record Neighbour(int worldRank, SocketChannel channel, ByteBuffer received) {}

    private final int self;
    private final int size;
    private final Duration timeout;
    private final RingConnector connector;
    private final Selector selector;
    private final List<Neighbour> neighbours = new ArrayList<>();
    private boolean hasSentNotice;

    /**
     * Starts listening. Every process then calls {@link #connectToNext}, and once all have, {@link #acceptPrevious}.
     */
    public KeepAliveRing(Parameters parameters, Duration timeout) {
        self = parameters.worldRank();
        size = parameters.worldSize();
        this.timeout = timeout;
        try {
            connector = new RingConnector(ListenInterface.choose(parameters), parameters.secret(), timeout);
            selector = Selector.open();
        } catch (IOException e) {
            throw ioFailure(e);
        }
    }

    /**
     * Returns the time for which a link may be silent, or zero if the user has turned the ring off.
     *
     * @throws OrielException ARG if the setting is not a time, or is out of range
     */
    public static Duration timeout(Config config) {
        Duration time = config.duration(SETTING, DEFAULT_TIMEOUT);
        if (!time.isZero() && (time.compareTo(SHORTEST_TIMEOUT) < 0 || time.compareTo(LONGEST_TIMEOUT) > 0)) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "%s is '%s', but must be from %ds to %dh, or off"
                            .formatted(
                                    SETTING,
                                    config.find(SETTING),
                                    SHORTEST_TIMEOUT.toSeconds(),
                                    LONGEST_TIMEOUT.toHours()));
        }
        return time;
    }

    /** Returns the address that the previous rank needs to connect to this one. */
    public byte[] address() {
        return connector.address();
    }

    public void connectToNext(IntFunction<byte[]> addresses) {
        int next = (self + 1) % size;
        try {
            monitor(next, connector.connect(self, next, addresses.apply(next)));
        } catch (IOException e) {
            throw ioFailure(e);
        }
    }

    public void acceptPrevious() {
        int previous = (self + size - 1) % size;
        try (connector) {
            monitor(previous, connector.accept(previous));
        } catch (IOException e) {
            throw ioFailure(e);
        }
    }

    /**
     * Waits for a notice of failure, for at most the given time. It passes the notice on and returns its text, or
     * returns null if none has come.
     */
    @Nullable
    String awaitFailure(Duration limit) {
        try {
            selector.select(limit.toMillis());
            for (SelectionKey key : selector.selectedKeys()) {
                ByteBuffer notice = readNotice((Neighbour) key.attachment());
                if (notice != null && notice.getInt(0) == FIN) {
                    key.cancel();
                } else if (notice != null) {
                    broadcast(notice);
                    return describe(notice);
                }
            }
            selector.selectedKeys().clear();
            return null;
        } catch (IOException e) {
            throw ioFailure(e);
        }
    }

    /**
     * Makes sure that a notice of the job's failure passes this process, which is about to stop reading its connections.
     *
     * @param beganElsewhere whether another rank has caused the failure. Its notice is then passed on if it arrives soon
     */
    void spreadFailure(boolean beganElsewhere) {
        if (beganElsewhere && !hasSentNotice) {
            String _ = awaitFailure(NOTICE_DELAY);
        }
        if (!hasSentNotice) {
            broadcast(notice(ABORTED, self));
        }
    }

    void signal() {
        selector.wakeup();
    }

    /**
     * Tells the neighbours that no rank needs this process any more. Otherwise they would take the end of the
     * connection for its death.
     */
    void sendFin() {
        broadcast(notice(FIN, self));
    }

    @Override
    public void close() {
        List<Closeable> all = new ArrayList<>(List.of(connector, selector));
        neighbours.forEach(neighbour -> all.add(neighbour.channel()));
        for (Closeable each : all) {
            try {
                each.close();
            } catch (IOException _) {
                // The descriptor is released all the same.
            }
        }
    }

    private void monitor(int worldRank, SocketChannel channel) throws IOException {
        var neighbour = new Neighbour(worldRank, channel, ByteBuffer.allocate(NOTICE_BYTES));
        neighbours.add(neighbour);
        int seconds = (int) Math.ceilDiv(timeout.toMillis(), 1000);
        int probes = Math.min(PROBES, seconds - 1);
        int interval = seconds / (probes + 1);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                .setOption(ExtendedSocketOptions.TCP_KEEPIDLE, seconds - probes * interval)
                .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, interval)
                .setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, probes)
                .setOption(StandardSocketOptions.SO_KEEPALIVE, true)
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_READ, neighbour);
    }

    /**
     * Returns the neighbour's notice once all of it has arrived. If the connection ends first, it returns a notice
     * about the neighbour itself.
     */
    private @Nullable ByteBuffer readNotice(Neighbour neighbour) {
        try {
            if (neighbour.channel().read(neighbour.received()) < 0) {
                return notice(DIED, neighbour.worldRank());
            }
            return neighbour.received().hasRemaining()
                    ? null
                    : neighbour.received().flip();
        } catch (IOException e) {
            // A reset comes from a kernel that no longer has the process. Only this text distinguishes it from a
            // time-out.
            return notice("Connection reset".equals(e.getMessage()) ? DIED : UNREACHABLE, neighbour.worldRank());
        }
    }

    private void broadcast(ByteBuffer notice) {
        hasSentNotice = true;
        for (Neighbour neighbour : neighbours) {
            try {
                neighbour.channel().write(notice.duplicate());
            } catch (IOException _) {
                // That neighbour has ended, so it needs no notice.
            }
        }
    }

    private ByteBuffer notice(int kind, int worldRank) {
        return ByteBuffer.allocate(NOTICE_BYTES)
                .putInt(kind)
                .putInt(worldRank)
                .putInt(self)
                .flip();
    }

    private String describe(ByteBuffer notice) {
        int kind = notice.getInt();
        int worldRank = notice.getInt();
        if (kind == ABORTED) {
            return FailureDetector.abortBy(worldRank);
        }
        return kind == DIED
                ? FailureDetector.deathOf(List.of(worldRank))
                : "the node of rank %d has not answered rank %d for %d s (%s): the link is cut, or the node is down"
                        .formatted(worldRank, notice.getInt(), Math.ceilDiv(timeout.toMillis(), 1000), SETTING);
    }

    private static OrielException ioFailure(IOException cause) {
        return new OrielException(
                ErrorClass.OTHER, "cannot keep the TCP connections that watch other nodes: " + cause, cause);
    }
}
