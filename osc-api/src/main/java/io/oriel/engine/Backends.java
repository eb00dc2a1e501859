package io.oriel.engine;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.spi.BackendProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.TreeMap;

/** Finds the installed transports, and reads the user's choice among them. */
public final class Backends {
    /** The transport within a node. */
    private static final String NODE = "sm";

    private static final String AUTO = "auto";
    private static final String SETTING = "ORIEL_TRANSPORT";

    private Backends() {}

    /** Returns a line for each installed transport. */
    public static List<String> describe() {
        List<String> lines = new ArrayList<>();
        installed().forEach((name, provider) -> lines.add(name + ": " + provider.describe()));
        return lines;
    }

    /** Returns the providers to open, in order of preference. */
    static List<BackendProvider> chosen() {
        String setting = Objects.requireNonNullElse(System.getenv(SETTING), "");
        String name = setting.strip().toLowerCase(Locale.ROOT);
        Map<String, BackendProvider> installed = installed();
        BackendProvider provider = installed.get(name.isEmpty() || name.equals(AUTO) ? NODE : name);
        if (provider == null) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "%s is \"%s\", but that transport is not installed: choose %s or one of %s"
                            .formatted(SETTING, setting, AUTO, installed.keySet()));
        }
        return List.of(provider);
    }

    private static Map<String, BackendProvider> installed() {
        Map<String, BackendProvider> providers = new TreeMap<>();
        for (BackendProvider provider : ServiceLoader.load(BackendProvider.class, Backends.class.getClassLoader())) {
            providers.put(provider.name(), provider);
        }
        return providers;
    }
}
