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
 * Makes a process's two connections of the {@link KeepAliveRing}, and listens only until it has. The caller greets with the job's
 * secret (8) and its rank (4); any other connection is dropped.
 */
final class RingConnector implements Closeable {
    private static final int HANDSHAKE_BYTES = Long.BYTES + Integer.BYTES;

    /** An address behind a firewall is silent, and must not keep the next from being tried for long. */
    private static final Duration LONGEST_CONNECT = Duration.ofSeconds(10);

    private final long secret;
    private final Duration timeout;
    private final List<InterfaceAddress> own;
    private final List<InetAddress> addresses;
    private final ServerSocketChannel listener;

    /** Listens on an interface, or without one on all. */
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

    /** Returns what {@link #connect} takes: the port, then each address. */
    byte[] address() {
        List<byte[]> parts = new ArrayList<>();
        parts.add(ByteBuffer.allocate(Integer.BYTES)
                .putInt(listener.socket().getLocalPort())
                .array());
        addresses.forEach(address -> parts.add(address.getAddress()));
        return ByteArrays.join(parts);
    }

    /** Connects to another process's door, which takes only its kernel. */
    SocketChannel connect(int self, int worldRank, byte[] record) throws IOException {
        byte[][] parts = ByteArrays.split(ByteBuffer.wrap(record));
        int port = ByteBuffer.wrap(parts[0]).getInt();
        List<InetAddress> candidates = new ArrayList<>();
        for (int i = 1; i < parts.length; i++) {
            candidates.add(InetAddress.getByAddress(parts[i]));
        }
        // An address that this node has too is most likely a container bridge's, and leads back here.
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

    /** Returns the connection of a process that has dialled already. No stranger can keep it waiting. */
    SocketChannel accept(int worldRank) throws IOException {
        List<SocketChannel> clients = new ArrayList<>();
        try (Selector selector = Selector.open()) {
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            long deadline = System.nanoTime() + timeout.toNanos();
            for (boolean late = false; !late; ) {
                // Before looking, so that a process that was stopped meanwhile looks once more.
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

    /** Reads on, and closes the connection once it is known to be another's. */
    private boolean readHandshake(SocketChannel client, ByteBuffer received, int worldRank) throws IOException {
        try {
            if (client.read(received) >= 0 && received.hasRemaining()) {
                return false;
            }
            if (received.flip().equals(handshake(worldRank))) {
                return true;
            }
        } catch (IOException _) {
            // Such as the reset of a port scanner.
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
        // Such an IPv6 address means nothing without the caller's own name for the link.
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
