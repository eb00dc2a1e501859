package io.oriel.runtime.bootstrap;

import io.oriel.transport.ByteArrays;
import io.oriel.transport.Uninterruptible;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The thread in rank 0's process that does a launcher's work for a job without one. It admits the ranks that have the token, by the
 * {@link RendezvousProtocol}, and serves their all-gathers. Rank 0 connects to it like any other rank.
 *
 * <p>Until the job is complete, a rank may leave and come again. Afterwards the server listens only to tell a second holder of a rank
 * that it is one. It stops listening when the first rank leaves, because a later caller then means the next job on this port.
 */
final class RendezvousServer {
    private static final long SELECT_MILLIS = 1000;

    /** Beyond the job's size, this many callers may be in their handshake. The oldest makes room for a further one. */
    private static final int SPARE_CALLERS = 64;

    private static final int MISSING_RANKS_SHOWN = 16;

    private final String token;
    private final ServerSocketChannel listener;
    private final Selector selector;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("oriel-rendezvous").unstarted(this::run);
    private volatile boolean stopped;

    // Only the server's thread uses these fields.
    private final SequencedSet<RendezvousConnection> callers = new LinkedHashSet<>();
    private final Map<Integer, RendezvousConnection> members = new HashMap<>();
    private final SortedMap<Integer, byte[]> parts = new TreeMap<>();
    private final int size;
    private boolean complete;
    private @Nullable String error;

    private RendezvousServer(ServerSocketChannel listener, String token, int size) throws IOException {
        this.listener = listener;
        this.token = token;
        this.size = size;
        selector = Selector.open();
    }

    /** @throws BindException if the port is in use */
    static RendezvousServer start(InetSocketAddress address, String token, int size) throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open();
        try {
            listener.bind(address, Math.max(size, SPARE_CALLERS)).configureBlocking(false);
            var server = new RendezvousServer(listener, token, size);
            listener.register(server.selector, SelectionKey.OP_ACCEPT);
            server.thread.start();
            return server;
        } catch (IOException e) {
            listener.close();
            throw e;
        }
    }

    /** Sends what the ranks are still owed, and closes all connections. */
    void stop() {
        stopped = true;
        selector.wakeup();
        Uninterruptible.join(thread);
    }

    private void run() {
        try (selector;
                listener) {
            try {
                while (!stopped) {
                    poll();
                }
                long deadline = System.nanoTime() + RendezvousProtocol.HANDSHAKE_TIMEOUT.toNanos();
                while (members.values().stream().anyMatch(RendezvousConnection::hasUnsent)
                        && deadline - System.nanoTime() > 0) {
                    poll();
                }
            } catch (IOException e) {
                fail("rank 0 cannot accept connections: " + e.getMessage());
            } finally {
                callers.forEach(RendezvousConnection::close);
                members.values().forEach(RendezvousConnection::close);
            }
        } catch (IOException _) {
            // The descriptors are released all the same.
        }
    }

    private void poll() throws IOException {
        selector.select(SELECT_MILLIS);
        for (SelectionKey key : List.copyOf(selector.selectedKeys())) {
            if (key.isValid() && key.attachment() instanceof RendezvousConnection connection) {
                serve(connection);
            }
        }
        selector.selectedKeys().clear();
        accept();
        long oldest = System.nanoTime() - RendezvousProtocol.HANDSHAKE_TIMEOUT.toNanos();
        while (!callers.isEmpty()
                && (callers.size() - SPARE_CALLERS > size || callers.getFirst().acceptedAt - oldest < 0)) {
            callers.removeFirst().close();
        }
    }

    private void accept() throws IOException {
        for (int i = 0; i < SPARE_CALLERS && listener.isOpen(); i++) {
            SocketChannel channel = listener.accept();
            if (channel == null) {
                return;
            }
            try {
                callers.add(new RendezvousConnection(channel, selector));
            } catch (IOException _) {
                channel.close();
            }
        }
    }

    private void serve(RendezvousConnection connection) throws IOException {
        try {
            connection.flush();
            for (byte[] body; (body = connection.receive()) != null; ) {
                if (connection.rank != RendezvousConnection.NO_RANK) {
                    handleRequest(connection.rank, body);
                } else if (connection.expectedProof.length == 0) {
                    challenge(connection, body);
                } else {
                    admit(connection, body);
                }
            }
        } catch (IOException _) {
            drop(connection);
        }
    }

    private void challenge(RendezvousConnection caller, byte[] itsNonce) {
        byte[] nonce = RendezvousProtocol.nonce();
        caller.send(RendezvousProtocol.frame(nonce));
        caller.expectedProof = RendezvousProtocol.proof(token, false, itsNonce, nonce);
        caller.ownProof = RendezvousProtocol.proof(token, true, itsNonce, nonce);
    }

    private void admit(RendezvousConnection caller, byte[] claim) throws IOException {
        if (!MessageDigest.isEqual(caller.expectedProof, Arrays.copyOf(claim, RendezvousProtocol.PROOF_BYTES))
                || !listener.isOpen()) {
            throw new ProtocolException("the caller is not admitted");
        }
        ByteBuffer numbers = ByteBuffer.wrap(claim).position(RendezvousProtocol.PROOF_BYTES);
        int rank = numbers.getInt();
        String refusal = error != null ? error : refusal(rank, numbers.getInt());
        caller.send(RendezvousProtocol.frame(caller.ownProof));
        if (refusal != null) {
            caller.send(errorFrame(refusal));
            if (!complete) {
                fail(refusal);
            }
            throw new ProtocolException(refusal);
        }
        callers.remove(caller);
        caller.rank = rank;
        members.put(rank, caller);
        if (members.size() == size) {
            complete = true;
            sendToAll(RendezvousProtocol.frame(RendezvousProtocol.DATA, new byte[0]));
        }
    }

    private @Nullable String refusal(int rank, int itsSize) {
        if (itsSize != size || rank < 0 || rank >= size) {
            return "the job's size is " + size + " for rank 0, but " + itsSize + " for rank " + rank
                    + "; all ranks need the same";
        }
        return members.containsKey(rank) ? "rank " + rank + " is a duplicate: two processes have joined with it" : null;
    }

    private void handleRequest(int rank, byte[] body) {
        byte[] rest = Arrays.copyOfRange(body, 1, body.length);
        if (body[0] == RendezvousProtocol.ERROR) {
            if (!complete) {
                fail(missingRanks() + " not joined within " + new String(rest, StandardCharsets.UTF_8));
            }
        } else if (error == null) {
            parts.put(rank, rest);
            if (parts.size() == size) {
                sendToAll(RendezvousProtocol.frame(
                        RendezvousProtocol.DATA, ByteArrays.join(List.copyOf(parts.values()))));
                parts.clear();
            }
        }
    }

    private String missingRanks() {
        int missing = size - members.size();
        String shown = IntStream.range(0, size)
                .filter(rank -> !members.containsKey(rank))
                .limit(MISSING_RANKS_SHOWN)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(", "));
        return missing == 1
                ? "rank " + shown + " has"
                : "ranks " + shown
                        + (missing > MISSING_RANKS_SHOWN ? " and " + (missing - MISSING_RANKS_SHOWN) + " more" : "")
                        + " have";
    }

    private void drop(RendezvousConnection connection) throws IOException {
        connection.close();
        callers.remove(connection);
        if (members.remove(connection.rank) != null && complete) {
            listener.close();
            fail("rank " + connection.rank + " has left the job");
        }
    }

    /** Sends the first error to all ranks. A rank reads it as the answer to its next request, if it makes any. */
    private void fail(String reason) {
        if (error == null) {
            error = reason;
            sendToAll(errorFrame(reason));
        }
    }

    private void sendToAll(ByteBuffer frame) {
        members.values().forEach(member -> member.send(frame));
    }

    private static ByteBuffer errorFrame(String reason) {
        return RendezvousProtocol.frame(RendezvousProtocol.ERROR, reason.getBytes(StandardCharsets.UTF_8));
    }
}
