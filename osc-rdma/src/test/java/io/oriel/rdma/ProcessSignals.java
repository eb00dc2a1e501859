package io.oriel.rdma;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;

/** Stops and resumes a child process. */
public final class ProcessSignals {
    private ProcessSignals() {}

    /**
     * Returns once all threads of the process have stopped. The signal reaches one thread, and the others run on until
     * that thread stops them.
     */
    public static void stop(Process process) throws IOException, InterruptedException {
        signal("STOP", process);
        while (!isStopped(process)) {
            Thread.sleep(1);
        }
    }

    public static void resume(Process process) throws IOException, InterruptedException {
        signal("CONT", process);
    }

    private static boolean isStopped(Process process) throws IOException {
        for (File thread : new File("/proc/" + process.pid() + "/task").listFiles()) {
            try {
                String stat = Files.readString(thread.toPath().resolve("stat"));
                if (stat.charAt(stat.lastIndexOf(')') + 2) != 'T') {
                    return false;
                }
            } catch (IOException threadHasEnded) {
                return false;
            }
        }
        return true;
    }

    private static void signal(String name, Process process) throws IOException, InterruptedException {
        assertEquals(
                0,
                new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor());
    }
}
