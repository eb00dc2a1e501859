package io.oriel.tests.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;

/** Free ports on loopback, and requests to the servers that a test has started on them. */
final class Ports {
    /**
     * The ports are below those that Linux gives to outgoing connections, and differ from those of another run of the
     * tests.
     */
    private static int next = 20_000 + (int) (ProcessHandle.current().pid() % 100) * 100;

    private Ports() {}

    /** Returns the first of some consecutive ports that are free. */
    static synchronized int free(int count) {
        for (int found = 0; found < count; next++) {
            try (var _ = take(next)) {
                found++;
            } catch (IOException taken) {
                found = 0;
            }
        }
        return next - count;
    }

    static ServerSocket take(int port) throws IOException {
        return new ServerSocket(port, 0, InetAddress.getLoopbackAddress());
    }

    static HttpURLConnection request(int port, String path) throws IOException {
        var connection = (HttpURLConnection)
                URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
        connection.setReadTimeout(60_000);
        return connection;
    }

    static String get(int port, String path) throws IOException {
        try (InputStream body = request(port, path).getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }
}
