package io.oriel.runtime.monitor;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link MetricsPlugin}.
 *
 * @param endpoint the address at which the first rank of each node serves its metrics, or null if no rank does
 * @param report whether the job ends with a report
 * @param htmlFile the file for that report, or null for standard error
 */
public record MetricsConfig(
        @Nullable InetSocketAddress endpoint,
        boolean report,
        @Nullable Path htmlFile) {
    public static final String PORT = "ORIEL_METRICS_PORT";
    public static final String ADDRESS = "ORIEL_METRICS_ADDRESS";
    public static final String REPORT = "ORIEL_REPORT";

    private static final int MAX_PORT = 65535;
    private static final List<String> YES = List.of("1", "on", "true", "yes");
    private static final List<String> NO = List.of("", "0", "off", "false", "no");

    /**
     * Reads the settings from their variables.
     *
     * @throws OrielException ARG for a bad value
     */
    public static MetricsConfig of(Config config) {
        InetSocketAddress endpoint = wantsEndpoint(config)
                ? new InetSocketAddress(address(config.get(ADDRESS, "")), port(config.get(PORT, "")))
                : null;
        boolean report = wantsReport(config);
        return new MetricsConfig(endpoint, report, report ? htmlFile(config.get(REPORT, "")) : null);
    }

    /** Returns the names of the settings that are on, among those that all ranks must agree on. */
    public static List<String> enabledSettings(Config config) {
        List<String> names = new ArrayList<>();
        if (wantsEndpoint(config)) {
            names.add(PORT);
        }
        if (wantsReport(config)) {
            names.add(REPORT);
        }
        return names;
    }

    public static boolean wantsEndpoint(Config config) {
        return !config.get(PORT, "").isEmpty();
    }

    private static boolean wantsReport(Config config) {
        return !NO.contains(config.get(REPORT, "").toLowerCase(Locale.ROOT));
    }

    public static boolean isHtmlFile(String text) {
        String name = text.strip().toLowerCase(Locale.ROOT);
        return name.endsWith(".html") || name.endsWith(".htm");
    }

    /**
     * Returns the address at which the rank with a given index on its node serves its metrics, or null if it does not.
     */
    public @Nullable InetSocketAddress endpoint(int index) {
        if (endpoint == null) {
            return null;
        }
        if (endpoint.getPort() + index > MAX_PORT) {
            throw invalid("the metrics port " + endpoint.getPort() + " is too high for " + (index + 1)
                    + " ranks on a node: each takes the next port, and the last is " + MAX_PORT);
        }
        return new InetSocketAddress(endpoint.getAddress(), endpoint.getPort() + index);
    }

    /** Throws unless the report's file, if there is one, can be written. The check does not change that file. */
    public void checkHtmlFile() {
        if (htmlFile == null) {
            return;
        }
        try {
            boolean existed = Files.exists(htmlFile, LinkOption.NOFOLLOW_LINKS);
            Files.newOutputStream(htmlFile, StandardOpenOption.CREATE, StandardOpenOption.APPEND)
                    .close();
            if (!existed) {
                Files.delete(htmlFile);
            }
        } catch (IOException e) {
            throw invalid(cannotWrite(e));
        }
    }

    /** Says why the report's file cannot be written. */
    public String cannotWrite(IOException failure) {
        String why = switch (failure) {
            case NoSuchFileException _ -> "its folder does not exist";
            case AccessDeniedException _ -> "permission denied";
            case FileSystemException other -> other.getReason();
            default -> failure.getMessage();
        };
        return "cannot write the report to " + htmlFile + ": " + why;
    }

    private static int port(String text) {
        int port = text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : 0;
        if (port < 1 || port > MAX_PORT) {
            throw invalid("the metrics port (" + PORT + ") is '" + text + "', not a number from 1 to " + MAX_PORT);
        }
        return port;
    }

    private static InetAddress address(String text) {
        try {
            return text.isEmpty() ? InetAddress.getLoopbackAddress() : InetAddress.getByName(text);
        } catch (UnknownHostException _) {
            throw invalid("the metrics address (" + ADDRESS + ") is '" + text
                    + "', which is neither an IP address nor a known host's name");
        }
    }

    private static @Nullable Path htmlFile(String text) {
        if (YES.contains(text.toLowerCase(Locale.ROOT))) {
            return null;
        }
        if (!isHtmlFile(text)) {
            throw invalid("the report (" + REPORT + ") is '" + text + "', not on, off, or a file that ends in .html");
        }
        try {
            return Path.of(text).toAbsolutePath();
        } catch (InvalidPathException e) {
            throw invalid("the report (" + REPORT + ") is '" + text + "', which is no file's name: " + e.getReason());
        }
    }

    private static OrielException invalid(String reason) {
        return new OrielException(ErrorClass.ARG, reason);
    }
}
