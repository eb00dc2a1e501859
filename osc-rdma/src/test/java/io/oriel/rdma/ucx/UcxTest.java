package io.oriel.rdma.ucx;

import static java.util.Map.entry;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.error.OrielException;
import io.oriel.transport.NetworkProvider;
import io.oriel.transport.TransportProvider;
import io.oriel.transport.TransportProvider.Parameters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests the UCX transport. A JVM can load only one version of UCX, so each test starts its own JVM. */
class UcxTest {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    enum Version {
        DEBIAN,
        CONDA;

        Path prefix() {
            String usual = System.getenv("HOME") + "/.cache/oriel/conda";
            return this == DEBIAN
                    ? Path.of("/usr")
                    : Path.of(System.getenv().getOrDefault("ORIEL_TEST_CONDA", usual), "ucx");
        }

        Map<String, String> over(String transports) {
            return Map.of("UCX_TLS", transports, "ORIEL_UCX_LIBRARY", this == DEBIAN ? "" : prefix() + "/lib");
        }
    }

    /** The newer version is tested only by {@code bin/test --all}, which installs it. */
    static List<Version> versions() {
        return Boolean.getBoolean("oriel.test.all") ? List.of(Version.values()) : List.of(Version.DEBIAN);
    }

    /**
     * Prints what {@code oriel info} says about the transport, and what opening it says. With an argument, it only
     * finds the provider.
     */
    static final class Chooser {
        private Chooser() {}

        public static void main(String[] arguments) {
            for (TransportProvider provider : ServiceLoader.load(NetworkProvider.class)) {
                if (provider.name().equals("ucx") && arguments.length == 0) {
                    System.out.println(provider.describe(Config.fromEnvironment()));
                    try (var transport = provider.open(new Parameters(0, 1, true, 1, Config.fromEnvironment()))) {
                        System.out.println("opened, byCpu "
                                + transport.capabilities().atomics().byCpu());
                    } catch (OrielException e) {
                        System.out.println("refused: " + e.getMessage());
                    }
                }
            }
        }
    }

    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource("versions")
    void worksOverTcpAndPrintsNothing(Version version) throws Exception {
        assertEquals(
                "", play(version.over("tcp,self"), "loopback", "self", "threads", "secretsAndKeys", "closing", "exit"));
    }

    @ParameterizedTest
    @MethodSource("versions")
    void outlivesAPeerThatDies(Version version) throws Exception {
        assertEquals("", play(version.over("tcp,self"), "death"));
    }

    @Test
    @Tag("slow")
    void waitsIdlyForAStoppedPeerButNotForEver() throws Exception {
        assertEquals("", play(Version.DEBIAN.over("tcp,self"), "stall"));
    }

    @Test
    @Tag("slow")
    void worksOverTheTransportsThatUcxChooses() throws Exception {
        assertEquals("", play(Version.CONDA.over("all"), "loopback", "threads", "closing", "exit"));
    }

    @Test
    void namesTheCureForAMissingLibrary() throws Exception {
        String output = choose(Map.of("ORIEL_UCX_LIBRARY", folder.toString()));
        assertTrue(
                output.matches("(?s)unavailable: cannot load .*libucx0.*\nrefused: cannot load .*libucx0.*"), output);
    }

    @Test
    void namesTheCureForMissingJucx() throws Exception {
        String withoutJucx = Arrays.stream(CLASS_PATH.split(":", -1))
                .filter(entry -> !entry.contains("/jucx-"))
                .collect(Collectors.joining(":"));
        String output = java(Map.of(), "-cp", withoutJucx, Chooser.class.getName());
        assertTrue(output.matches("unavailable: .*openucx:jucx.*\nrefused: .*openucx:jucx.*\n"), output);
    }

    @Test
    void theUsersVariablesWin() throws Exception {
        String output = choose(Map.of("UCX_NET_DEVICES", "missing0", "UCX_TLS", "tcp"));
        assertTrue(output.contains("refused: UCX cannot start") && output.contains("(missing0)"), output);
        assertTrue(choose(Map.of("UCX_TLS", "tcp", "UCX_ATOMIC_MODE", "device"))
                .contains("with tcp/lo; RMA by software, atomics by software"));
    }

    @Test
    void findingTheProviderLoadsNothingElse() throws Exception {
        List<String> loaded = java(Map.of(), "-verbose:class", "-cp", CLASS_PATH, Chooser.class.getName(), "find")
                .lines()
                .filter(line -> line.matches(".*] (org.openucx|io.oriel.rdma.ucx).*") && !line.contains("UcxTest"))
                .toList();
        assertEquals(1, loaded.size(), loaded.toString());
    }

    @ParameterizedTest
    @MethodSource("versions")
    void layoutsAndConstantsMatchTheHeaders(Version version) throws Exception {
        Map<String, Integer> facts = Map.ofEntries(
                entry("offsetof(ucp_request_param_t, op_attr_mask)", UcpParamBlock.REQUEST_MASK),
                entry("offsetof(ucp_request_param_t, datatype)", UcpParamBlock.REQUEST_DATATYPE),
                entry("offsetof(ucp_request_param_t, reply_buffer)", UcpParamBlock.REQUEST_REPLY),
                entry("offsetof(ucp_request_param_t, memory_type)", UcpParamBlock.REQUEST_MEMORY_TYPE),
                entry("offsetof(ucp_request_param_t, memh)", UcpParamBlock.REQUEST_MEMH),
                entry("UCP_OP_ATTR_FIELD_MEMH", UcpParamBlock.HAS_MEMH),
                entry("offsetof(ucp_ep_params_t, field_mask)", UcpParamBlock.ENDPOINT_MASK),
                entry("offsetof(ucp_ep_params_t, err_handler.cb)", UcpParamBlock.ENDPOINT_HANDLER),
                entry("offsetof(ucp_ep_params_t, err_handler.arg)", UcpParamBlock.ENDPOINT_HANDLER_ARGUMENT),
                entry("offsetof(ucp_tag_recv_info_t, length)", UcpParamBlock.RECEIVED_LENGTH),
                entry("(sizeof(ucp_request_param_t) <= " + UcpParamBlock.BYTES + ")", 1),
                entry("(sizeof(ucp_ep_params_t) <= " + UcpParamBlock.BYTES + ")", 1),
                entry("sizeof(ucs_status_t)", Byte.BYTES),
                entry("sizeof(ucs_memory_type_t)", Integer.BYTES),
                entry("UCP_OP_ATTR_FIELD_DATATYPE", UcpParamBlock.HAS_DATATYPE),
                entry("UCP_OP_ATTR_FIELD_REPLY_BUFFER", UcpParamBlock.HAS_REPLY),
                entry("UCP_OP_ATTR_FIELD_MEMORY_TYPE", UcpParamBlock.HAS_MEMORY_TYPE),
                entry("UCP_OP_ATTR_FLAG_NO_IMM_CMPL", UcpParamBlock.ALWAYS_A_REQUEST),
                entry("UCP_EP_PARAM_FIELD_ERR_HANDLER", UcpParamBlock.HAS_HANDLER),
                entry("UCS_MEMORY_TYPE_HOST", UcpParamBlock.HOST_MEMORY),
                entry("ucp_dt_make_contig(8)", 8 << UcpParamBlock.CONTIGUOUS_SHIFT),
                entry("UCS_OK", Ucp.OK),
                entry("UCS_INPROGRESS", Ucp.IN_PROGRESS),
                entry("UCS_ERR_BUSY", Ucp.BUSY),
                entry("UCS_ERR_CONNECTION_RESET", Ucp.CONNECTION_RESET),
                entry("UCP_ATOMIC_OP_ADD", Ucp.ATOMIC_ADD),
                entry("UCP_ATOMIC_OP_SWAP", Ucp.ATOMIC_SWAP),
                entry("UCP_ATOMIC_OP_CSWAP", Ucp.ATOMIC_CSWAP),
                entry("UCS_LOG_FUNC_RC_STOP", VersionWarningFilter.LOG_STOP),
                entry("UCS_LOG_FUNC_RC_CONTINUE", VersionWarningFilter.LOG_CONTINUE));
        Path include = version.prefix().resolve("include");
        assertTrue(Files.exists(include.resolve("ucp/api/ucp.h")), "run 'bin/test --all --install' to fill " + include);
        var source =
                new StringBuilder("#include <stddef.h>\n#include <ucp/api/ucp.h>\n#include <ucs/debug/log_def.h>\n");
        facts.forEach((fact, value) -> source.append("_Static_assert(%s == %d, \"%1$s\");\n".formatted(fact, value)));
        Path file = Files.writeString(folder.resolve("layouts.c"), source);
        run(Map.of(), List.of("gcc", "-fsyntax-only", "-I" + include, file.toString()));
    }

    private String play(Map<String, String> variables, String... scenarios) throws Exception {
        var arguments = new ArrayList<>(List.of("-cp", CLASS_PATH, UcxScenarios.class.getName()));
        arguments.addAll(List.of(scenarios));
        return java(variables, arguments.toArray(new String[0]));
    }

    private String choose(Map<String, String> variables) throws Exception {
        return java(variables, "-cp", CLASS_PATH, Chooser.class.getName());
    }

    private String java(Map<String, String> variables, String... arguments) throws Exception {
        var command = new ArrayList<>(UcxPeerProcess.JAVA);
        command.addAll(List.of(arguments));
        return run(variables, command);
    }

    /** Runs a command that must succeed, and returns all its output. */
    private String run(Map<String, String> variables, List<String> command) throws IOException, InterruptedException {
        Path output = folder.resolve("output");
        var builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        builder.environment().keySet().removeIf(name -> name.matches("UCX_.*|ORIEL_.*|.*JAVA.*_OPTIONS"));
        builder.environment().putAll(variables);
        Process process = builder.start();
        boolean late = !process.waitFor(120, TimeUnit.SECONDS);
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        String printed = Files.readString(output);
        assertFalse(late, "no end after: " + printed);
        assertEquals(0, process.exitValue(), printed);
        return printed;
    }
}
