package io.oriel.embedded;

import io.oriel.cluster.CdsJvm;
import io.oriel.cluster.Examples;
import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.command.RunningCommand;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Builds the commands of ranks that no launcher starts. */
final class RankProcess {
    private RankProcess() {}

    static List<String> java(String... arguments) {
        var words = new ArrayList<>(List.of(CdsJvm.JAVA, "-cp", Examples.classPath() + ":" + Command.TEST_CLASSES));
        words.addAll(CdsJvm.OPTIONS);
        words.add(EmbeddedPrograms.class.getName());
        words.addAll(List.of(arguments));
        return words;
    }

    static Command withVariables(List<String> words, int rank, int size, int port) {
        return Command.of()
                .with(words)
                .environment("RANK", Integer.toString(rank))
                .environment("WORLD_SIZE", Integer.toString(size))
                .environment("MASTER_ADDR", "127.0.0.1")
                .environment("MASTER_PORT", Integer.toString(port))
                .environment("ORIEL_TOKEN", EmbeddedPrograms.TOKEN);
    }

    /** Starts the commands in their order, and returns their results. */
    static List<CommandResult> runAll(List<Command> commands) {
        List<RunningCommand> running = commands.stream().map(Command::start).toList();
        List<CommandResult> results = new ArrayList<>();
        try {
            running.forEach(command -> results.add(command.await()));
            return results;
        } catch (AssertionError e) {
            throw new AssertionError("the earlier ranks have ended with " + results, e);
        } finally {
            running.forEach(RunningCommand::close);
        }
    }

    /** Returns a free port below the ephemeral ones, which no outgoing connection can take meanwhile. */
    static int freePort() {
        while (true) {
            try (var socket = new ServerSocket(
                    ThreadLocalRandom.current().nextInt(15_000, 30_000), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (BindException _) {
                // Another one is tried.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
