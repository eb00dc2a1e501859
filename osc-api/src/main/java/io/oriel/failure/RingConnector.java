package io.oriel.failure;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.ByteArrays;
import io.oriel.transport.ListenInterface;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Makes a process's two connections of the {@link KeepAliveRing}, and listens only until it has made them. A client
 * begins with a handshake of the job's secret (8 bytes) and its rank (4). Any other connection is dropped.
 */
final class RingConnector implements Closeable {
    private static final int HANDSHAKE_BYTES = Long.BYTES + Integer.BYTES;

    /** An address behind a firewall never answers, and must not delay the attempt at the next address for long. */
    private static final Duration LONGEST_CONNECT = Duration.ofSeconds(10);

    private final long secret;
    private final Duration timeout;
    private final List<InterfaceAddress> own;
    private final List<InetAddress> addresses;
    private final ServerSocketChannel listener;

    /** Listens on the given interface, or on all interfaces if it is null. */
    RingConnector(@Nullable ListenInterface listenInterface, long secret, Duration timeout) throws IOException {
        this.secret = secret;
        this.timeout = timeout;
        own = ownAddresses();
        addresses = listenInterface != null
                ? List.of(listenInterface.address())
                : own.isEmpty()
                        ? List.of(InetAddress.getLoopbackAddress())
                        : own.stream().map(InterfaceAddress::getAddress).toList();
        listener = ServerSocketChannel.open();
        try {
            listener.bind(new InetSocketAddress(listenInterface == null ? null : listenInterface.address(), 0));
        } catch (IOException e) {
            listener.close();
            throw e;
        }
    }

    /** Returns this listener's address as {@link #connect} takes it, which is the port followed by each IP address. */
    byte[] address() {
        List<byte[]> parts = new ArrayList<>();
        parts.add(ByteBuffer.allocate(Integer.BYTES)
                .putInt(listener.socket().getLocalPort())
                .array());
        addresses.forEach(address -> parts.add(address.getAddress()));
        return ByteArrays.join(parts);
    }

    /**
     * Connects to another process's listener. That process need not be running, because its kernel accepts the
     * connection.
     */
    SocketChannel connect(int self, int worldRank, byte[] record) throws IOException {
        byte[][] parts = ByteArrays.split(ByteBuffer.wrap(record));
        int port = ByteBuffer.wrap(parts[0]).getInt();
        List<InetAddress> candidates = new ArrayList<>();
        for (int i = 1; i < parts.length; i++) {
            candidates.add(InetAddress.getByAddress(parts[i]));
        }
        // An address that this node has too is most likely that of a container bridge, and leads back to this node.
        candidates.sort(Comparator.<InetAddress, Boolean>comparing(addresses::contains)
                .thenComparing(address -> own.stream().noneMatch(mine -> isInSubnet(address, mine)))
                .thenComparing(address -> !(address instanceof Inet4Address)));
        var failures = new StringJoiner(", ");
        for (InetAddress address : candidates) {
            SocketChannel channel = SocketChannel.open();
            try {
                int millis = (int) Math.min(timeout.toMillis(), LONGEST_CONNECT.toMillis());
                channel.socket().connect(new InetSocketAddress(address, port), millis);
                channel.write(handshake(self));
                return channel;
            } catch (IOException e) {
                channel.close();
                failures.add(address.getHostAddress() + " (" + e.getMessage() + ")");
            }
        }
        throw new OrielException(
                ErrorClass.OTHER,
                "cannot reach rank %d by TCP at port %d of %s: set %s to an interface that joins the nodes, or %s to off"
                        .formatted(worldRank, port, failures, ListenInterface.SETTING, KeepAliveRing.SETTING));
    }

    /**
     * Returns the connection of a rank that has connected already. An unauthenticated client cannot keep it waiting.
     */
    SocketChannel accept(int worldRank) throws IOException {
        List<SocketChannel> clients = new ArrayList<>();
        try (Selector selector = Selector.open()) {
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            long deadline = System.nanoTime() + timeout.toNanos();
            for (boolean late = false; !late; ) {
                // The deadline is checked before the sockets, so that a process that was stopped meanwhile looks at
                // them once more.
                late = System.nanoTime() - deadline > 0;
                for (SocketChannel client; (client = listener.accept()) != null; ) {
                    clients.add(client);
                    client.configureBlocking(false)
                            .register(selector, SelectionKey.OP_READ, ByteBuffer.allocate(HANDSHAKE_BYTES));
                }
                selector.select(100);
                for (SelectionKey key : selector.selectedKeys()) {
                    if (key.channel() instanceof SocketChannel client
                            && readHandshake(client, (ByteBuffer) key.attachment(), worldRank)) {
                        clients.remove(client);
                        return client;
                    }
                }
                selector.selectedKeys().clear();
            }
            throw new SocketTimeoutException("the connection from rank " + worldRank + " did not arrive");
        } finally {
            for (SocketChannel unauthenticated : clients) {
                unauthenticated.close();
            }
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    /**
     * Reads more of a client's handshake, and tells whether it is complete and right. It closes a connection whose
     * handshake is wrong.
     */
    private boolean readHandshake(SocketChannel client, ByteBuffer received, int worldRank) throws IOException {
        try {
            if (client.read(received) >= 0 && received.hasRemaining()) {
                return false;
            }
            if (received.flip().equals(handshake(worldRank))) {
                return true;
            }
        } catch (IOException _) {
            // A port scanner, for example, resets its connection.
        }
        client.close();
        return false;
    }

    private ByteBuffer handshake(int worldRank) {
        return ByteBuffer.allocate(HANDSHAKE_BYTES)
                .putLong(secret)
                .putInt(worldRank)
                .flip();
    }

    private static List<InterfaceAddress> ownAddresses() throws IOException {
        List<InterfaceAddress> usable = new ArrayList<>();
        for (NetworkInterface candidate : NetworkInterface.networkInterfaces().toList()) {
            if (candidate.isUp() && !candidate.isLoopback()) {
                usable.addAll(candidate.getInterfaceAddresses());
            }
        }
        // A link-local IPv6 address is of no use to a client, which would also need its own name for the link.
        usable.removeIf(its -> its.getAddress().isLinkLocalAddress() && !(its.getAddress() instanceof Inet4Address));
        return usable;
    }

    private static boolean isInSubnet(InetAddress address, InterfaceAddress subnet) {
        byte[] one = address.getAddress();
        byte[] other = subnet.getAddress().getAddress();
        boolean same = one.length == other.length;
        for (int bit = 0; same && bit < subnet.getNetworkPrefixLength(); bit++) {
            same = ((one[bit / Byte.SIZE] ^ other[bit / Byte.SIZE]) & (0x80 >> (bit % Byte.SIZE))) == 0;
        }
        return same;
    }
}
