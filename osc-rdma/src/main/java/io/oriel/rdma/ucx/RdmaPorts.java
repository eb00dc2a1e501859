package io.oriel.rdma.ucx;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the ports of this node's RDMA devices in sysfs, and names them as UCX does, like {@code mlx5_0:1}. */
record RdmaPorts(Path sysClass) {
    static final RdmaPorts OF_THIS_NODE = new RdmaPorts(Path.of("/sys/class"));

    boolean hasDevices() {
        return !list("infiniband").isEmpty();
    }

    /** Returns the ports of a device. The result is empty if there is no RDMA device of that name. */
    List<String> ofDevice(String device) {
        List<String> ports = new ArrayList<>();
        for (String name : list("infiniband")) {
            if (name.equalsIgnoreCase(device)) {
                list("infiniband/" + name + "/ports").forEach(port -> ports.add(name + ":" + port));
            }
        }
        return ports;
    }

    /** Returns the ports under an IP interface. RoCE ports name their interface, and IPoIB interfaces their port. */
    List<String> ofInterface(String name) {
        List<String> ports = new ArrayList<>();
        List<String> onSameAdapter = list("net/" + name + "/device/infiniband");
        for (String device : list("infiniband")) {
            for (String port : list("infiniband/" + device + "/ports")) {
                boolean roce = read("infiniband/" + device + "/ports/" + port + "/gid_attrs/ndevs/0")
                        .equals(name);
                boolean ipoib = onSameAdapter.contains(device)
                        && read("net/" + name + "/dev_port").equals(Integer.toString(Integer.parseInt(port) - 1));
                if (roce || ipoib) {
                    ports.add(device + ":" + port);
                }
            }
        }
        return ports;
    }

    private List<String> list(String folder) {
        String[] names = sysClass.resolve(folder).toFile().list();
        return names == null ? List.of() : Stream.of(names).sorted().toList();
    }

    private String read(String file) {
        try {
            return Files.readString(sysClass.resolve(file)).strip();
        } catch (IOException _) {
            // The file of an unused entry exists, but cannot be read.
            return "";
        }
    }
}
