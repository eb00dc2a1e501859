package io.oriel.command;

import static io.oriel.command.Command.oriel;
import static io.oriel.command.CommandPrograms.javaArguments;
import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the subcommands of {@code oriel}, and the ways to name a program. */
@Tag("slow")
class ArgumentsTest {
    private static final String MAIN = CommandPrograms.class.getName();
    private static final String HELLO = """
            package app;
            public class Hello {
                public static void main(String[] arguments) {
                    try (var job = io.oriel.runtime.Job.join()) {
                        System.out.println(Words.HELLO.get() + job.world().rank() + String.join("", arguments));
                    }
                }
            }
            """;
    private static final String WORDS = """
            package app;
            class Words { static final java.util.function.Supplier<String> HELLO = () -> "hello "; }
            """;

    @TempDir
    Path folder;

    private String write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text).toString();
    }

    private static void tool(String name, String... arguments) {
        assertEquals(0, ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments));
    }

    private static String classPath() {
        return oriel("classpath").run().assertClean().out().strip();
    }

    private void assertGreets(String... program) {
        CommandResult result =
                oriel("run", "-n", "2").with(program).with("!").in(folder).run();
        assertEquals(List.of("hello 0!", "hello 1!"), result.assertClean().sortedLines());
    }

    @ParameterizedTest
    @ValueSource(strings = {"run -n 1", "java"})
    void passesAProgramsArgumentsUntouched(String command) {
        String[] arguments = {"arguments", "--help", "-n", "9", "--", "", "a b\nc", "@file", "*", "\"q\"", "-cp", "${x}"
        };
        CommandResult result =
                oriel(command.split(" ")).with(javaArguments(arguments)).run();
        assertEquals(String.join("|", arguments) + "\n", result.assertStatus(0).out());
    }

    @Test
    void findsClassesAsJavaDoes() {
        String classes = Command.TEST_CLASSES;
        for (Command command : List.of(
                oriel("java", "-classpath", classes),
                oriel(
                        "java",
                        "-cp",
                        "overridden",
                        "--add-opens",
                        "java.base/java.io=ALL-UNNAMED",
                        "--class-path",
                        classes),
                oriel("java", "--class-path=" + classes),
                oriel("java").environment("CLASSPATH", classes),
                oriel("java").in(Path.of(classes)))) {
            assertEquals(
                    "0 of 1\n",
                    command.with(MAIN, "gather").run().assertStatus(0).out());
        }
    }

    @Test
    void readsArgumentFilesAsJavaDoes() throws IOException {
        String file = "@" + write("arguments", """
                # a comment
                -cp "%s"
                %s arguments 'a b' c"d e"f "tab\\there" back\\slash "con\\
                    tinued" "" @nested # -cp
                "open
                last""".formatted(Command.TEST_CLASSES + ":" + classPath(), MAIN));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String expected = Command.of(java, file, "@after").run().assertClean().out();
        assertContains(expected, "|continued|");
        assertEquals(
                expected,
                oriel("run", "-n", "1", file, "@after").run().assertClean().out());
    }

    @Test
    void runsAJarAndAModule() throws IOException {
        String classes = folder.resolve("classes").toString();
        tool(
                "javac",
                "-p",
                classPath(),
                "-d",
                classes,
                write("module-info.java", "module app { requires io.oriel.runtime; }"),
                write("app/Hello.java", HELLO),
                write("app/Words.java", WORDS));
        tool("jar", "-c", "-f", folder.resolve("my app.jar").toString(), "-e", "app.Hello", "-C", classes, ".");
        assertGreets("-jar", "my app.jar");
        assertGreets("-p", "my app.jar", "-m", "app/app.Hello");
    }

    @Test
    void runsSourceFiles() throws IOException {
        write("app/Words.java", WORDS);
        assertGreets(write("app/Other.java", HELLO));
        assertGreets("--source", "25", write("app/Hello.java", HELLO));
        write("Compact.java", "void main() { IO.println(getClass().getResource(\"/app/Words.java\") != null); }");
        assertEquals(
                "true\n",
                oriel("run", "-n", "1", "Compact.java")
                        .in(folder)
                        .run()
                        .assertClean()
                        .out());
    }

    @ParameterizedTest
    @ValueSource(strings = {"void main() { int x = }", "void main() { missing(); }"})
    void showsACompileErrorOnce(String source) throws IOException {
        CommandResult result =
                oriel("run", "-n", "4", write("Bad.java", source)).run().assertFails(1, source);
        assertEquals(
                1,
                result.err()
                        .lines()
                        .filter(line -> line.contains("Bad.java:1: error"))
                        .count(),
                result.err());
    }

    @Test
    void letsTheUserChooseTheCollector() {
        String[] program = javaArguments("collector");
        assertEquals("Copy\n", oriel("java").with(program).run().out());
        assertContains(oriel("java", "-XX:+UseG1GC").with(program).run().out(), "G1");
        for (Command command : List.of(oriel("java"), oriel("run", "-n", "1"))) {
            assertContains(
                    command.with(program)
                            .environment("JAVA_TOOL_OPTIONS", "-XX:+UseG1GC")
                            .run()
                            .out(),
                    "G1");
        }
    }

    @Test
    void javaBecomesTheJvm() {
        try (RunningCommand jvm = oriel("java").with(javaArguments("pid")).start()) {
            assertEquals(jvm.handle().pid() + "\n", jvm.await().out());
        }
    }

    @Test
    void tellsTheRanksTheTransport() {
        CommandResult result = oriel("run", "-n", "1", "--transport", " OFI ")
                .with(javaArguments("variable", "ORIEL_TRANSPORT"))
                .environment("ORIEL_TRANSPORT", "sm")
                .run();
        assertEquals("ofi\n", result.assertClean().out());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            run Main                        | '-n=N'
            run -n 2                        | 'JAVA-ARGS'
            run -n 0 Main                   | '0' is not a number of ranks
            run -n 99999999999 Main         | '99999999999' is not a number of ranks
            run -n 2 --transport tcp Main   | 'tcp' is not one of auto, sm, ofi and ucx
            run -n 2 Missing.java           | cannot read the source file Missing.java
            run -n 2 @missing               | cannot read the argument file missing
            java -cp                        | -cp needs a value
            java                            | needs a program
            walk                            | 'walk'
            """)
    void refusesAWrongCommandLine(String line, String message) {
        oriel(line.split(" ")).run().assertFails(2, message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "java", "classpath", "info"})
    void hasHelpAndAVersion(String command) {
        assertContains(oriel(command, "--help").run().assertClean().out(), "Usage: oriel " + command);
        assertTrue(oriel(command, "--version").run().assertClean().out().matches("Oriel \\d+\\.\\d+\\.\\S+\n"));
    }

    @Test
    void printsAClassPathOfOrielsJarsAlone() {
        String classPath = classPath();
        assertContains(classPath, "oriel-mpi");
        assertFalse(classPath.contains("picocli"), classPath);
        for (String jar : classPath.split(":", -1)) {
            assertTrue(jar.startsWith("/") && Files.isRegularFile(Path.of(jar)), jar);
        }
    }

    @Test
    void describesTheMachine() {
        String info = oriel("info").run().assertClean().out();
        assertContains(info, "-bit vectors");
        assertContains(info, "sm: ");
    }
}
