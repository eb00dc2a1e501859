package io.oriel.wireup;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.NetworkProvider;
import io.oriel.transport.TransportProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the installed transports, and reads the user's choice among them. */
public final class TransportSelector {
    /** The name of the transport within a node. */
    static final String SHARED_MEMORY = "sm";

    /** This choice means shared memory within a node, and the first of the {@link #NETWORKS} whose library loads between nodes. */
    static final String AUTO = "auto";

    private static final List<String> NETWORKS = List.of("ofi", "ucx");
    private static final List<Class<? extends TransportProvider>> SERVICES =
            List.of(TransportProvider.class, NetworkProvider.class);
    private static final String SETTING = "ORIEL_TRANSPORT";

    private TransportSelector() {}

    /** Returns a line or two for each installed transport. */
    public static List<String> describe(Config config) {
        List<String> lines = new ArrayList<>();
        installed()
                .forEach((name, provider) ->
                        provider.describe(config).lines().forEach(line -> lines.add(name + ": " + line)));
        return lines;
    }

    /** Returns the user's choice, which is {@link #AUTO} or the name of an installed transport. */
    static String chosen(Config config) {
        String name = config.get(SETTING, AUTO).toLowerCase(Locale.ROOT);
        return name.equals(AUTO) ? AUTO : provider(name).name();
    }

    /** Returns the installed transport with a name, or throws ARG. */
    public static TransportProvider provider(String name) {
        Optional<TransportProvider> found = find(name);
        if (found.isEmpty()) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "transport \"%s\" is not installed: set %s to %s or one of %s"
                            .formatted(name, SETTING, AUTO, installed().keySet()));
        }
        return found.get();
    }

    /** Loads the providers only up to the wanted one, which shortens the start. */
    private static Optional<TransportProvider> find(String name) {
        for (Class<? extends TransportProvider> service : SERVICES) {
            for (TransportProvider provider : ServiceLoader.load(service, TransportSelector.class.getClassLoader())) {
                if (provider.name().equals(name)) {
                    return Optional.of(provider);
                }
            }
        }
        return Optional.empty();
    }

    /** Returns the provider of the network transport that a job needs, or null if it needs none. */
    static @Nullable TransportProvider networkProvider(String chosen, boolean singleNode, Config config) {
        if (chosen.equals(SHARED_MEMORY) && !singleNode) {
            throw new OrielException(
                    ErrorClass.ARG,
                    SETTING + " is " + SHARED_MEMORY
                            + ", but the job spans several nodes, or containers that share no memory: set it to "
                            + AUTO);
        }
        if (chosen.equals(SHARED_MEMORY) || chosen.equals(AUTO)) {
            return singleNode ? null : firstUsable(config);
        }
        return provider(chosen);
    }

    /** If no library loads, this returns the first network, whose error then says what to install. */
    private static TransportProvider firstUsable(Config config) {
        return NETWORKS.stream()
                .flatMap(name -> find(name).stream())
                .filter(provider -> provider.isInstalled(config))
                .findFirst()
                .orElseGet(() -> provider(NETWORKS.getFirst()));
    }

    private static Map<String, TransportProvider> installed() {
        Map<String, TransportProvider> providers = new TreeMap<>();
        for (Class<? extends TransportProvider> service : SERVICES) {
            for (TransportProvider provider : ServiceLoader.load(service, TransportSelector.class.getClassLoader())) {
                providers.put(provider.name(), provider);
            }
        }
        return providers;
    }
}
