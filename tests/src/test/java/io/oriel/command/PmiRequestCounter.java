package io.oriel.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.config.Config;
import io.oriel.launcher.PmiServer;
import io.oriel.runtime.bootstrap.Bootstrap;
import io.oriel.runtime.bootstrap.PmiCommand;
import io.oriel.runtime.bootstrap.PmiLineChannel;
import io.oriel.wireup.AddressExchange;
import io.oriel.wireup.NodeMap;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Runs the first round of a wire-up with a thread for each rank, and prints the most requests that one rank makes. A relay in front of the PMI server of {@code oriel run} counts them. The
 * nodes are made up: the ranks are dealt out to them in turn. The arguments are the number of ranks, the number of nodes and a
 * folder for sockets. This is a program of its own, because a rank that loses its connection halts its JVM.
 */
final class PmiRequestCounter {
    private static final AtomicInteger MOST_REQUESTS = new AtomicInteger();

    private PmiRequestCounter() {}

    static void main(String[] arguments) throws IOException {
        int size = Integer.parseInt(arguments[0]);
        int nodes = Integer.parseInt(arguments[1]);
        Path serverSocket = Path.of(arguments[2], "server");
        Path relaySocket = Path.of(arguments[2], "relay");
        Thread.setDefaultUncaughtExceptionHandler((_, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        try (var _ = PmiServer.start(serverSocket, size, exit -> System.err.println(exit.reason()));
                var relay = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
                var threads = Executors.newCachedThreadPool()) {
            relay.bind(UnixDomainSocketAddress.of(relaySocket));
            for (int rank = 0; rank < size; rank++) {
                var config = new Config(Map.of(
                        Bootstrap.SOCKET_VARIABLE, relaySocket.toString(),
                        Bootstrap.RANK_VARIABLE, Integer.toString(rank)));
                threads.execute(() -> join(Bootstrap.connect(config), nodes));
                var client = new PmiLineChannel(relay.accept());
                var server = new PmiLineChannel(SocketChannel.open(UnixDomainSocketAddress.of(serverSocket)));
                threads.execute(() -> relay(client, server));
            }
        }
        System.out.println(MOST_REQUESTS);
    }

    private static void join(Bootstrap launcher, int nodes) {
        int rank = launcher.rank();
        // Only the nodes 0 and 1 run on one kernel.
        byte[] own = NodeMap.of("node " + rank % nodes, "kernel " + Math.max(1, rank % nodes));
        var round = new AddressExchange(
                launcher,
                () -> new AddressExchange.Part(own, value(rank), false),
                (lower, higher) -> NodeMap.combine(lower, higher, launcher.size()));
        NodeMap map = NodeMap.read(round.summary());
        assertArrayEquals(
                IntStream.range(0, launcher.size()).map(other -> other % nodes).toArray(), map.nodeOfRank());
        assertEquals(rank % nodes < 2, map.sharesKernel(rank));
        int next = (rank + 1) % launcher.size();
        assertArrayEquals(value(next), round.addressesOf(next));
        launcher.finish();
    }

    /** Returns 100 bytes. As in a wire-up, most are the same on every rank. Eight are random. */
    private static byte[] value(int rank) {
        byte[] value = "the same on every rank, ".repeat(5).substring(0, 100).getBytes(UTF_8);
        System.arraycopy(CommandPrograms.bytes(rank, 8), 0, value, 40, 8);
        return value;
    }

    private static void relay(PmiLineChannel client, PmiLineChannel server) {
        try (client;
                server) {
            String command;
            int requests = 0;
            do {
                PmiCommand request = client.receive();
                command = request.text("cmd");
                MOST_REQUESTS.accumulateAndGet(++requests, Math::max);
                server.send(request.line());
                for (int lines = command.equals("initack") ? 4 : 1; lines > 0; lines--) {
                    client.send(server.receive().line());
                }
            } while (!command.equals("finalize"));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
