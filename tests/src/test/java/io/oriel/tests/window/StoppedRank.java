package io.oriel.tests.window;

import io.oriel.command.Command;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;

/** Stops another rank of the test's job, until this object is closed. */
public final class StoppedRank implements AutoCloseable {
    private final long pid;

    /**
     * Returns once all threads of the rank have stopped. The signal reaches one thread, and the others run on for a
     * moment.
     */
    public StoppedRank(long pid) throws InterruptedException {
        this.pid = pid;
        signal("STOP");
        while (!hasStopped()) {
            Thread.sleep(1);
        }
    }

    @Override
    public void close() {
        signal("CONT");
    }

    private boolean hasStopped() {
        try {
            for (File thread : new File("/proc/" + pid + "/task").listFiles()) {
                if (!Files.readString(thread.toPath().resolve("status")).contains("State:\tT")) {
                    return false;
                }
            }
            return true;
        } catch (IOException threadHasEnded) {
            return false;
        }
    }

    private void signal(String name) {
        Command.of("sh", "-c", "kill -" + name + " " + pid).run().assertClean();
    }
}
