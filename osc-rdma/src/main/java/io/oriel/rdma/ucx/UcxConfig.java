package io.oriel.rdma.ucx;

import io.oriel.config.Config;
import io.oriel.rdma.DeviceChoice;
import io.oriel.rdma.NativeLibraries;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.TransportProvider.Parameters;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Sets Oriel's defaults for UCX's environment variables. A value that the user has set stays. */
record UcxConfig(Config config, Map<String, String> variables) {

    private static final String DEVICES = "UCX_NET_DEVICES";
    private static final String SEND_SEGMENT = "UCX_TCP_TX_SEG_SIZE";
    private static final String RECEIVE_SEGMENT = "UCX_TCP_RX_SEG_SIZE";
    private static final int FIRST_MINOR_WITH_FENCE_MODE = 15;

    UcxConfig(Config config) {
        this(config, config.givenInCode("UCX_"));
    }

    /** Sets the variables that UCX reads when it is loaded. */
    void beforeLoading() {
        // The JVM needs SIGSEGV and SIGHUP for itself.
        setDefault("UCX_ERROR_SIGNALS", "");
        setDefault("UCX_DEBUG_SIGNO", "0");
        // The memory hooks would patch mmap's code while the JVM's other threads may be running it.
        setDefault("UCX_MEM_EVENTS", "n");
        // This setting saves a thread that waits for a debugging daemon.
        setDefault("UCX_VFS_ENABLE", "n");
        NativeLibraries.export(variables, config);
    }

    /**
     * Sets the variables that UCX reads for a new context. Some are set conditionally, because UCX warns of variables
     * that it does not use.
     */
    void beforeOpening(Parameters parameters) {
        List<String> devices = devices(parameters);
        if (!devices.isEmpty()) {
            setDefault(DEVICES, String.join(",", devices));
        }
        if (parameters.partitioned()) {
            // UCX would try its own shared memory across user namespaces, and give up on the peer.
            setDefault("UCX_TLS", "^sm");
        }
        // A message that waited for a rendezvous with its sender would hold up those of all other senders.
        setDefault("UCX_RNDV_THRESH", "inf");
        if (Ucp.minorVersion() >= FIRST_MINOR_WITH_FENCE_MODE) {
            // The other fence modes wait for a flush. Only atomics need ordering, and they share one UCX lane.
            setDefault("UCX_FENCE_MODE", "weak");
        }
        if (mayUseTcp()) {
            setDefault("UCX_TCP_CONN_NB", "y");
            // The TCP transport's own put is slower than emulation with large segments.
            setDefault("UCX_TCP_PUT_ENABLE", "n");
            if (!RdmaPorts.OF_THIS_NODE.hasDevices()) {
                // Over TCP, UCX underestimates the cost of a copy, and would copy even long transfers.
                setDefault("UCX_ZCOPY_THRESH", "20k");
            }
            // Each segment of an emulated transfer costs a system call, and the largest message must fit in one
            // segment.
            if (config.find(SEND_SEGMENT) == null && config.find(RECEIVE_SEGMENT) == null) {
                setDefault(SEND_SEGMENT, "256k");
                setDefault(RECEIVE_SEGMENT, "256k");
            }
        }
        NativeLibraries.export(variables, config);
    }

    /** Returns the devices that this rank may use. None leaves the choice to UCX. */
    private List<String> devices(Parameters parameters) {
        ListenInterface listenInterface = ListenInterface.choose(parameters);
        String chosen = DeviceChoice.of(parameters);
        if (chosen != null) {
            List<String> ports = RdmaPorts.OF_THIS_NODE.ofDevice(chosen);
            return ports.isEmpty() ? List.of(chosen) : ports;
        }
        // A user who has ruled out TCP means the other devices even on one node, and none of them listens on a socket.
        if (listenInterface == null || (parameters.singleNode() && !mayUseTcp())) {
            return List.of();
        }
        // The name of an interface alone would choose TCP, even over InfiniBand.
        List<String> devices = new ArrayList<>(RdmaPorts.OF_THIS_NODE.ofInterface(listenInterface.name()));
        if (devices.isEmpty() || mayUseTcp()) {
            devices.add(listenInterface.name());
        }
        return devices;
    }

    /** Says which devices a job on several nodes would get, without opening them. */
    String describeDevices() {
        String devices = config.get(DEVICES, String.join(",", devices(new Parameters(0, 1, false, 0, config))));
        return devices.isEmpty() ? "UCX chooses among all devices" : "devices " + devices;
    }

    /** Returns the part of an error message that says which settings to check. */
    String hint() {
        return "check UCX_TLS (%s), %s (%s) and %s (%s) against \"ucx_info -d\""
                .formatted(
                        config.get("UCX_TLS", "unset"),
                        DEVICES,
                        config.get(DEVICES, "unset"),
                        ListenInterface.SETTING,
                        config.get(ListenInterface.SETTING, "unset"));
    }

    private boolean mayUseTcp() {
        String transports = config.get("UCX_TLS", "all").toLowerCase(Locale.ROOT);
        return transports.equals("all") || transports.contains("tcp") != transports.startsWith("^");
    }

    private void setDefault(String name, String value) {
        if (config.find(name) == null) {
            variables.put(name, value);
        }
    }
}
