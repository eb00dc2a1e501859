package io.oriel.rdma.ucx;

import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Endpoint;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.foreign.Arena;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * Rank 1, which runs in a separate process. It registers some memory, counts the messages that it receives in the first
 * word of that memory, and closes its transport when its input ends.
 */
record UcxPeerProcess(Process process, Endpoint endpoint, RemoteMemory remoteMemory) implements AutoCloseable {
    static final List<String> JAVA = List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--enable-native-access=ALL-UNNAMED",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData");

    static UcxPeerProcess start(Transport transport, long bytes) throws IOException {
        var command = new ArrayList<>(JAVA);
        command.addAll(
                List.of("-cp", System.getProperty("java.class.path"), UcxPeerProcess.class.getName(), "" + bytes));
        var builder = new ProcessBuilder(command);
        builder.environment().put("UCX_LOG_FILE", "stderr");
        Process process = builder.redirectError(Redirect.INHERIT).start();
        BufferedReader output = process.inputReader(StandardCharsets.UTF_8);
        Endpoint endpoint = transport.worker(0).connect(1, HexFormat.of().parseHex(output.readLine()));
        return new UcxPeerProcess(
                process, endpoint, endpoint.unpackKey(HexFormat.of().parseHex(output.readLine())));
    }

    /** Makes the process close its transport, and returns its exit status. */
    int finish() throws IOException, InterruptedException {
        process.getOutputStream().close();
        return process.waitFor();
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }

    public static void main(String[] arguments) throws IOException {
        long bytes = Long.parseLong(arguments[0]);
        long memory = Arena.global().allocate(bytes, Long.BYTES).address();
        try (UcxFixture rank = new UcxFixture(1, UcxFixture.SECRET)) {
            System.out.println(HexFormat.of().formatHex(rank.transport.worker(0).address()));
            System.out.println(HexFormat.of()
                    .formatHex(rank.transport
                            .register(memory, bytes, Transport.Access.READ_WRITE)
                            .remoteKey()));
            rank.serve((_, _, _) -> UnsafeMemory.getAndAddLong(memory, 1));
            System.in.readAllBytes();
        }
    }
}
