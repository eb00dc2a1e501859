package io.oriel.launcher;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Says where a job's output goes.
 *
 * @param out the stream for the ranks' standard output
 * @param err the stream for their standard error. If it is the same stream, each rank's two outputs keep their order.
 * @param tagged whether each line starts with its rank, as in {@code [3] }
 */
public record OutputOptions(OutputStream out, OutputStream err, boolean tagged) {
    /** Returns this process's own standard streams, without the {@code PrintStream}s that would hide a closed pipe. */
    public static OutputOptions standard(boolean tagged) {
        OutputStream out = open(FileDescriptor.out);
        return new OutputOptions(out, standardStreamsAreOneFile() ? out : open(FileDescriptor.err), tagged);
    }

    private static OutputStream open(FileDescriptor descriptor) {
        return new BufferedOutputStream(new FileOutputStream(descriptor), 1 << 16);
    }

    private static boolean standardStreamsAreOneFile() {
        try {
            return Files.isSameFile(Path.of("/proc/self/fd/1"), Path.of("/proc/self/fd/2"));
        } catch (IOException e) {
            return false;
        }
    }

    boolean merged() {
        return out.equals(err);
    }
}
