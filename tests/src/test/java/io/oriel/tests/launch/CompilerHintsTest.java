package io.oriel.tests.launch;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.runtime.launch.JavaArguments;
import io.oriel.runtime.launch.RankCommand;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The JVM ignores a hint about a method that has been renamed, and the ranks would silently warm up more slowly. */
class CompilerHintsTest {
    @Test
    void aHintGivesWayToTheSameFlagInTheEnvironment() {
        Map<String, String> environment = Map.of("JAVA_TOOL_OPTIONS", "-XX:MaxInlineLevel=9");
        List<String> command = RankCommand.command(JavaArguments.parse(List.of("Main"), environment), environment);
        assertFalse(command.stream().anyMatch(word -> word.contains("MaxInlineLevel")));
        assertTrue(command.contains("-XX:Tier3DelayOn=100000"));
    }

    @Test
    void eachHintNamesAMethod() throws ClassNotFoundException {
        List<String> hints = RankCommand.command(JavaArguments.parse(List.of("Main"), Map.of()), Map.of()).stream()
                .filter(word -> word.startsWith("-XX:CompileCommand=dontinline,"))
                .map(word -> word.substring(word.indexOf(',') + 1))
                .toList();
        assertFalse(hints.isEmpty());
        for (String hint : hints) {
            String[] names = hint.split("::", -1);
            Class<?> type = Class.forName(names[0], false, getClass().getClassLoader());
            assertTrue(
                    names[1].equals("*")
                            || Stream.of(type.getDeclaredMethods())
                                    .anyMatch(method -> method.getName().equals(names[1])),
                    hint);
        }
    }
}
