package io.oriel.runtime.communicator;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The host name of this process's node. */
public final class NodeName {
    /** The name is read from the kernel, because {@code InetAddress} asks the name service, which can take seconds. */
    private static final Path HOST_NAME = Path.of("/proc/sys/kernel/hostname");

    private NodeName() {}

    public static String read() {
        try {
            return Files.readAllLines(HOST_NAME).getFirst();
        } catch (IOException e) {
            throw new OrielException(ErrorClass.OTHER, "cannot read the node's name from " + HOST_NAME + ": " + e, e);
        }
    }
}
