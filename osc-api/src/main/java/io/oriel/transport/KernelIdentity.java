package io.oriel.transport;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Names the kernel and the namespaces in which this process runs. Other processes compare these names with their own. */
public final class KernelIdentity {
    private KernelIdentity() {}

    /** Returns a name that two processes share if they run on the same kernel. */
    public static String bootId() {
        return read("/proc/sys/kernel/random/boot_id");
    }

    /** Returns the host name. It is read from the kernel, because {@code InetAddress} asks the name service, which can take seconds. */
    public static String hostName() {
        return read("/proc/sys/kernel/hostname");
    }

    /** Returns the name of one of this process's namespaces, or nothing if the kernel has none of that kind. */
    public static String namespace(String kind) {
        return link("/proc/self/ns/" + kind);
    }

    /** Returns the capabilities and the security label, which decide beside the user whether a process may open another's files. */
    public static String privileges() {
        String status = read("/proc/self/status");
        int start = status.indexOf("CapPrm:");
        String capabilities = start < 0 ? "" : status.substring(start, status.indexOf('\n', start));
        try {
            return capabilities.concat(Files.readString(Path.of("/proc/self/attr/current")));
        } catch (IOException _) {
            // No security module labels processes.
            return capabilities;
        }
    }

    /** Returns this process's id as {@code /proc} shows it. That file system may belong to an outer PID namespace. */
    public static String pidInProc() {
        return link("/proc/self");
    }

    private static String link(String path) {
        try {
            return Files.readSymbolicLink(Path.of(path)).toString();
        } catch (NoSuchFileException _) {
            return "";
        } catch (IOException e) {
            throw needsProc(e);
        }
    }

    private static String read(String path) {
        try {
            return new String(Files.readAllBytes(Path.of(path)), StandardCharsets.UTF_8).strip();
        } catch (IOException e) {
            throw needsProc(e);
        }
    }

    private static OrielException needsProc(IOException cause) {
        return new OrielException(ErrorClass.OTHER, "Oriel needs Linux with /proc mounted: " + cause, cause);
    }
}
