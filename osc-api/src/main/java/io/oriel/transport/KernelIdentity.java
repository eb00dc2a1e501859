package io.oriel.transport;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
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
            return Files.readString(Path.of(path)).strip();
        } catch (IOException e) {
            throw needsProc(e);
        }
    }

    private static OrielException needsProc(IOException cause) {
        return new OrielException(ErrorClass.OTHER, "Oriel needs Linux with /proc mounted: " + cause, cause);
    }
}
