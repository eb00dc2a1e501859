package io.oriel.rdma;

import io.oriel.transport.TransportProvider.Parameters;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The user's choice among the network devices of a node that has several. */
public final class DeviceChoice {
    public static final String SETTING = "ORIEL_DEVICE";

    private DeviceChoice() {}

    /** Returns this rank's device, or null if the user has named none. The ranks of a node take the named ones in turn. */
    public static @Nullable String of(Parameters parameters) {
        List<String> names = Stream.of(parameters.config().get(SETTING, "").split("[,\\s]+", -1))
                .filter(name -> !name.isEmpty())
                .toList();
        return names.isEmpty() ? null : names.get(parameters.localRank() % names.size());
    }
}
