package io.oriel.tests.messages;

import io.oriel.runtime.Communicator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A flag in the file system, for which a rank can wait without driving Oriel's progress. Creating and closing it are
 * collective.
 */
final class FileFlag implements AutoCloseable {
    private final Communicator world;
    private final Path file;

    FileFlag(Communicator world) {
        this.world = world;
        long[] name = {ProcessHandle.current().pid(), System.nanoTime()};
        world.broadcast(name, 0);
        file = Path.of(System.getProperty("java.io.tmpdir"), "oriel-signal-" + name[0] + "-" + name[1]);
    }

    void raise() throws IOException {
        Files.createFile(file);
    }

    void await() throws InterruptedException {
        while (!Files.exists(file)) {
            Thread.sleep(2);
        }
    }

    @Override
    public void close() throws IOException {
        world.barrier();
        Files.deleteIfExists(file);
    }
}
