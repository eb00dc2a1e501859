package io.oriel.runtime.bootstrap;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import org.jspecify.annotations.Nullable;

/**
 * Where the ranks of a job without a launcher meet, and the secret that admits them.
 *
 * @param host the name or address of rank 0's host
 */
public record RendezvousAddress(String host, int port, String token) {
    /**
     * Checks the parts, and drops the spaces around them.
     *
     * @throws OrielException ARG for a blank part, or a port out of range
     */
    public static RendezvousAddress of(@Nullable String host, int port, @Nullable String token) {
        if (host == null || host.isBlank()) {
            throw new OrielException(ErrorClass.ARG, "the host of rank 0 is missing");
        }
        if (port < 1 || port > 65535) {
            throw new OrielException(
                    ErrorClass.ARG, "the port of rank 0 is " + port + ", not a number from 1 to 65535");
        }
        if (token == null || token.isBlank()) {
            throw new OrielException(ErrorClass.ARG, "the token is missing: give all ranks the same long random text");
        }
        return new RendezvousAddress(host.strip(), port, token.strip());
    }

    /**
     * Returns the address on which rank 0 listens, or null for all of its addresses. A name is not looked up, because it may lead to
     * a proxy, or mean a loopback address on rank 0's host alone.
     */
    @Nullable
    InetAddress listenAddress() throws IOException {
        if (host.equalsIgnoreCase("localhost")) {
            return InetAddress.getByName(host);
        }
        try {
            InetAddress literal = InetAddress.ofLiteral(host);
            return literal.isLoopbackAddress() || NetworkInterface.getByInetAddress(literal) != null ? literal : null;
        } catch (IllegalArgumentException _) {
            return null;
        }
    }

    /** Returns the host and the port, and never the token. */
    @Override
    public String toString() {
        return "port " + port + " of " + host;
    }
}
