package io.oriel.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.oriel.config.Config;
import io.oriel.launcher.PmiServer;
import io.oriel.runtime.bootstrap.Bootstrap;
import io.oriel.runtime.bootstrap.PmiCommand;
import io.oriel.runtime.bootstrap.PmiLineChannel;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;

/**
 * Runs one all-gather with a thread for each rank, and prints the number of gets and of barriers that the ranks ask
 * for. A relay in front of the PMI server of {@code oriel run} counts them. The arguments are the number of ranks and a
 * folder for sockets. This is a program of its own, because a rank that loses its connection halts its JVM.
 */
final class PmiRequestCounter {
    private static final Map<String, Integer> COUNTS = new ConcurrentHashMap<>();

    private PmiRequestCounter() {}

    static void main(String[] arguments) throws IOException {
        int size = Integer.parseInt(arguments[0]);
        Path serverSocket = Path.of(arguments[1], "server");
        Path relaySocket = Path.of(arguments[1], "relay");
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
                threads.execute(() -> gather(Bootstrap.connect(config)));
                var client = new PmiLineChannel(relay.accept());
                var server = new PmiLineChannel(SocketChannel.open(UnixDomainSocketAddress.of(serverSocket)));
                threads.execute(() -> relay(client, server));
            }
        }
        System.out.println(COUNTS.get("get") + " " + COUNTS.get("barrier_in"));
    }

    private static void gather(Bootstrap launcher) {
        byte[][] all = launcher.allGather(value(launcher.rank()));
        if (all.length != launcher.size()) {
            throw new AssertionError("rank " + launcher.rank() + " got " + all.length + " values");
        }
        for (int rank = 0; rank < all.length; rank++) {
            if (!Arrays.equals(value(rank), all[rank])) {
                throw new AssertionError("rank " + launcher.rank() + " got wrong bytes from rank " + rank);
            }
        }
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
            do {
                PmiCommand request = client.receive();
                command = request.text("cmd");
                COUNTS.merge(command, 1, Integer::sum);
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
