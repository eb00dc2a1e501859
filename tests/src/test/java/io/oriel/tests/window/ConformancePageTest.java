package io.oriel.tests.window;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.oriel.Window;
import io.oriel.command.Command;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.support.ReflectionSupport;

/** Checks {@code docs/conformance.md} against the code. */
class ConformancePageTest {
    private static final List<String> PACKAGES =
            List.of("io.oriel", "mpi", "io.oriel.tests.window", "io.oriel.tests.mpi", "io.oriel.tests.load");

    /** A class, or a class and a method. MPI's own names have an underscore. */
    private static final Pattern NAME = Pattern.compile("`([A-Z][A-Za-z]*(\\.\\w+)?)`");

    private static List<String> names() throws IOException {
        String page = Files.readString(Command.ROOT.resolve("docs/conformance.md"));
        return NAME.matcher(page).results().map(name -> name.group(1)).toList();
    }

    private static boolean exists(String name) {
        String[] parts = name.split("\\.", -1);
        return PACKAGES.stream()
                .flatMap(each -> ReflectionSupport.tryToLoadClass(each + "." + parts[0]).toOptional().stream())
                .anyMatch(type -> parts.length == 1
                        || Stream.concat(Stream.of(type.getDeclaredMethods()), Stream.of(type.getMethods()))
                                .map(Method::getName)
                                .anyMatch(parts[1]::equals));
    }

    @Test
    void everyClassMethodAndTestThatItNamesExists() throws IOException {
        assertEquals(List.of(), names().stream().filter(name -> !exists(name)).toList());
        assertFalse(exists("Window.pot"));
    }

    @Test
    void itNamesEveryMethodOfWindow() throws IOException {
        List<String> names = names();
        assertEquals(
                List.of("Window.toString"),
                Stream.of(Window.class.getMethods())
                        .filter(method -> method.getDeclaringClass() != Object.class)
                        .map(method -> "Window." + method.getName())
                        .filter(name -> !names.contains(name))
                        .toList());
    }
}
