package io.oriel.launcher;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Removes a job's private folder and kills its ranks' process groups. A JVM can do nothing once it gets SIGKILL, so a
 * small shell process does the work. It cleans up when its pipe from this JVM closes, for whatever reason.
 */
final class ProcessReaper implements AutoCloseable {
    private static final String SCRIPT = """
            live=' '
            while read -r verb leader; do
              case $verb in
                watch) live="$live$leader " ;;
                end) kill -s KILL -- "-$leader"; live="${live%% "$leader" *} ${live#* "$leader" }" ;;
              esac
            done
            for leader in $live; do kill -s KILL -- "$leader" "-$leader"; done
            rm -rf -- "$1"
            """;

    /** The folder holds a socket, whose whole path is limited to 107 bytes. */
    private static final int MAX_PARENT_LENGTH = 60;

    private final Path folder;
    private final Process shell;

    ProcessReaper() throws IOException {
        // Creation fails if the name is taken, so the name need not be secret. A secure random name would be slow to
        // make.
        folder = Files.createDirectory(
                temporaryFolder().resolve("oriel-" + ProcessHandle.current().pid() + "-" + System.nanoTime()),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        try {
            shell = new ProcessBuilder("setsid", "/bin/sh", "-c", SCRIPT, "oriel-reaper", folder.toString())
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            Files.delete(folder);
            throw e;
        }
    }

    private static Path temporaryFolder() {
        String chosen = System.getenv("TMPDIR");
        boolean usable = chosen != null
                && chosen.startsWith("/")
                && chosen.length() <= MAX_PARENT_LENGTH
                && US_ASCII.newEncoder().canEncode(chosen)
                && Files.isDirectory(Path.of(chosen));
        return Path.of(usable ? chosen : "/tmp");
    }

    Path folder() {
        return folder;
    }

    /** Adds the process group that a rank leads. */
    void watch(Process leader) {
        sendCommand("watch " + leader.pid());
    }

    /** Kills what is left of a rank's process group and forgets the group, before the kernel can reuse its number. */
    void end(Process leader) {
        sendCommand("end " + leader.pid());
    }

    private synchronized void sendCommand(String command) {
        try {
            OutputStream commands = shell.getOutputStream();
            commands.write((command + "\n").getBytes(US_ASCII));
            commands.flush();
        } catch (IOException _) {
            // The shell has cleaned up already, or someone killed it. The job can run without it.
        }
    }

    /** Kills every process group, removes the folder, and waits until both are done. */
    @Override
    public synchronized void close() {
        try {
            shell.getOutputStream().close();
            shell.waitFor();
        } catch (IOException _) {
            // Someone killed the shell, so there is nothing to wait for.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
