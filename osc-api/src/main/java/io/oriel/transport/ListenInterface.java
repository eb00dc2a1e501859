package io.oriel.transport;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.TransportProvider.Parameters;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The network interface on which a process listens, and its address. That is an IPv4 address if the interface has one.
 */
public record ListenInterface(String name, InetAddress address) {
    public static final String SETTING = "ORIEL_INTERFACE";

    /**
     * Returns the loopback interface for a job on one node, and otherwise the user's choice. It returns null if the
     * user has chosen none, which leaves the choice to the network library.
     *
     * @throws OrielException ARG if the user names an interface that is missing, even if the job does not need it
     */
    public static @Nullable ListenInterface choose(Parameters parameters) {
        return choose(parameters.singleNode(), parameters.config().get(SETTING, ""));
    }

    private static @Nullable ListenInterface choose(boolean singleNode, String name) {
        try {
            ListenInterface named = name.isEmpty() ? null : named(name);
            return singleNode ? loopback() : named;
        } catch (SocketException e) {
            throw new OrielException(ErrorClass.OTHER, "cannot list the network interfaces: " + e.getMessage(), e);
        }
    }

    private static ListenInterface loopback() throws SocketException {
        InetAddress address = InetAddress.getLoopbackAddress();
        NetworkInterface loopback = NetworkInterface.getByInetAddress(address);
        if (loopback == null || !loopback.isUp()) {
            throw new OrielException(
                    ErrorClass.OTHER, "a job on one node needs the loopback interface: run \"ip link set lo up\"");
        }
        return new ListenInterface(loopback.getName(), address);
    }

    private static ListenInterface named(String name) throws SocketException {
        var usable = new StringJoiner(", ");
        ListenInterface found = null;
        for (NetworkInterface candidate : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            List<InetAddress> addresses = Collections.list(candidate.getInetAddresses());
            if (candidate.isUp() && !addresses.isEmpty()) {
                String its = candidate.getName();
                usable.add(its);
                // An exact match wins, because the names of two interfaces may differ only in case.
                if (its.equals(name) || (found == null && its.equalsIgnoreCase(name))) {
                    found = new ListenInterface(its, best(addresses));
                }
            }
        }
        if (found == null) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "%s is \"%s\", but no interface of that name is up and has an address: choose one of %s"
                            .formatted(SETTING, name, usable));
        }
        return found;
    }

    private static InetAddress best(List<InetAddress> addresses) {
        InetAddress best = addresses.getFirst();
        for (InetAddress address : addresses) {
            if (address instanceof Inet4Address || best.isLinkLocalAddress()) {
                best = address;
            }
        }
        return best;
    }
}
