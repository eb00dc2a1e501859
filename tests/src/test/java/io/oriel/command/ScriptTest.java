package io.oriel.command;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests how {@code bin/oriel} finds a JDK and builds Oriel. */
class ScriptTest {
    @TempDir
    Path folder;

    @Test
    void passesOverAJavaHomeThatIsTooOld() throws IOException {
        Files.writeString(folder.resolve("release"), "JAVA_VERSION=\"17.0.15\"\n");
        Path bin = Files.createDirectory(folder.resolve("bin"));
        Files.copy(Path.of("/bin/false"), bin.resolve("javac"));
        Files.copy(Path.of("/bin/false"), bin.resolve("java"));
        CommandResult result = Command.oriel("--version")
                .environment("JAVA_HOME", folder.toString())
                .environment("PATH", System.getProperty("java.home") + "/bin:" + System.getenv("PATH"))
                .run();
        assertContains(result.assertClean().out(), "Oriel");
    }

    /** This is one test, because each build takes seconds. */
    @Test
    @Tag("slow")
    void buildsOnceForEachStateOfTheSources() throws IOException {
        Path checkout = Checkout.cloneInto(folder, "my checkout");
        Path link = Files.createSymbolicLink(folder.resolve("link"), checkout.resolve("bin/oriel"));
        Command classPath = Command.of(link.toString(), "classpath").in(folder).deadline(Duration.ofMinutes(10));

        String first = classPath.run().assertStatus(0).out();
        assertEquals(first, classPath.run().assertClean().out());

        Path source = checkout.resolve("datatype/src/main/java/io/oriel/error/Added.java");
        Files.writeString(source, "not Java");
        assertEquals(
                "",
                classPath.run().assertFails(1, "Added.java", "the build failed").out());

        Files.writeString(source, "package io.oriel.error; final class Added {}");
        try (RunningCommand one = classPath.start();
                RunningCommand other = classPath.start()) {
            CommandResult a = one.await().assertStatus(0);
            CommandResult b = other.await().assertStatus(0);
            assertEquals(1, (a.err() + b.err()).lines().count(), a.err() + b.err());
            assertEquals(a.out(), b.out());
            assertNotEquals(first, a.out());
        }
        assertTrue(Files.exists(Path.of(first.substring(0, first.indexOf(':')))), "a running job keeps its jars");
        assertFalse(Files.exists(checkout.resolve("datatype/target")), "Maven's own folders are left alone");
    }
}
