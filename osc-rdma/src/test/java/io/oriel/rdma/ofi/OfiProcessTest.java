package io.oriel.rdma.ofi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.ProcessSignals;
import io.oriel.rdma.TransportFixture;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Tests what needs a separate process: settings, sockets, signals and a peer's death. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OfiProcessTest {
    private static final int WINDOW_BYTES = 32 << 20;

    private Process child;

    /**
     * Opens a transport and prints its address and a remote key, or the reason why it cannot. It then drives progress
     * until its input ends.
     */
    static final class Child {
        private Child() {}

        public static void main(String[] args) throws IOException {
            try (TransportFixture fixture = new TransportFixture(
                    new OfiProvider().open(new Parameters(1, 2, true, 7, Config.fromEnvironment())))) {
                long window = Arena.global().allocate(WINDOW_BYTES).address();
                byte[] key = fixture.transport
                        .register(window, WINDOW_BYTES, Transport.Access.READ_WRITE)
                        .remoteKey();
                overflowTheStack();
                System.out.println(
                        HexFormat.of().formatHex(fixture.transport.worker(0).address()));
                System.out.println(HexFormat.of().formatHex(key));
                System.in.readAllBytes();
            } catch (OrielException e) {
                System.out.println(e.getMessage());
            }
        }

        /** The JVM survives a stack overflow only if its own handler for SIGSEGV is still installed. */
        @SuppressWarnings("InfiniteRecursion") // The recursion is meant to be infinite.
        private static void overflowTheStack() {
            try {
                overflowTheStack();
            } catch (StackOverflowError expected) {
                // The deepest call returns, and then all others do.
            }
        }
    }

    @AfterEach
    void endChild() throws InterruptedException {
        child.destroyForcibly().waitFor();
    }

    @Test
    void aMissingLibraryIsNamedWithItsCure() throws IOException {
        assertMentions(start(Map.of("ORIEL_LIBFABRIC", " /no/libfabric.so ")), "load /no/libfabric.so (", "libfabric1");
    }

    @Test
    void aMissingProviderIsNamed() throws IOException {
        assertMentions(start(Map.of("FI_PROVIDER", "nonesuch")), "FI_PROVIDER is \"nonesuch\"", "fi_info -l");
    }

    @Test
    void aMissingInterfaceIsNamedWithThoseThatExist() throws IOException {
        assertMentions(start(Map.of("ORIEL_INTERFACE", "nonesuch")), "\"nonesuch\"", " lo");
    }

    @Test
    void theUsersProviderListensOnLoopbackOnly() throws IOException {
        String address = start(Map.of("FI_PROVIDER", "sockets", "ORIEL_INTERFACE", " LO "));
        assertMentions(new String(HexFormat.of().parseHex(address), UTF_8), "sockets with");
        assertEquals(List.of("0100007F"), listeningAddresses());
    }

    @Test
    void aTransferFailsWhenItsTargetIsKilled() throws Exception {
        byte[] address = HexFormat.of().parseHex(start(Map.of()));
        byte[] key = HexFormat.of().parseHex(child.inputReader(UTF_8).readLine());
        assertEquals(List.of("0100007F"), listeningAddresses());
        try (Arena arena = Arena.ofShared();
                TransportFixture fixture = new TransportFixture(
                        new OfiProvider().open(new Parameters(0, 2, true, 7, Config.fromEnvironment())))) {
            Transport transport = fixture.transport;
            RemoteMemory remoteMemory = transport.worker(0).connect(1, address).unpackKey(key);
            long local = arena.allocate(WINDOW_BYTES).address();
            assertNull(write(fixture, remoteMemory, local).get(20, TimeUnit.SECONDS));
            ProcessSignals.stop(child);
            CompletableFuture<OrielException> doomed = write(fixture, remoteMemory, local);
            child.destroyForcibly();
            OrielException failure = doomed.get(20, TimeUnit.SECONDS);
            assertEquals(ErrorClass.PROC_FAILED, failure.errorClass());
            assertMentions(failure.getMessage(), "rank 1");
        }
    }

    private static CompletableFuture<OrielException> write(
            TransportFixture fixture, RemoteMemory remoteMemory, long local) {
        var outcome = new CompletableFuture<OrielException>();
        while (!remoteMemory.tryWrite(MemoryRegion.NONE, local, 0, WINDOW_BYTES, outcome::complete)) {
            fixture.pause();
        }
        return outcome;
    }

    /** Returns the child's first line. */
    private String start(Map<String, String> settings) throws IOException {
        var builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                Child.class.getName());
        builder.environment().putAll(settings);
        child = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        return child.inputReader(UTF_8).readLine();
    }

    /** Returns the distinct addresses of the child's listening sockets, as the kernel writes them. */
    private List<String> listeningAddresses() throws IOException {
        Path process = Path.of("/proc/" + child.pid());
        var open = new ArrayList<String>();
        try (var descriptors = Files.newDirectoryStream(process.resolve("fd"))) {
            for (Path descriptor : descriptors) {
                open.add(Files.readSymbolicLink(descriptor).toString());
            }
        }
        var sockets = new ArrayList<String>();
        for (String table : List.of("net/tcp", "net/tcp6")) {
            if (Files.exists(process.resolve(table))) {
                sockets.addAll(Files.readAllLines(process.resolve(table)));
            }
        }
        return sockets.stream()
                .map(line -> line.strip().split(" +", -1))
                .filter(fields -> fields[3].equals("0A") && open.contains("socket:[" + fields[9] + "]"))
                .map(fields -> fields[1].substring(0, fields[1].indexOf(':')))
                .distinct()
                .toList();
    }

    private static void assertMentions(String message, String... parts) {
        for (String part : parts) {
            assertTrue(message.contains(part), message);
        }
    }
}
