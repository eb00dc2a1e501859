package io.oriel.command;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;

/** How a {@link Command} ended, and what it wrote. */
public record CommandResult(int status, String out, String err) {
    /** Asserts the status, showing all output if it differs. */
    public CommandResult assertStatus(int expected) {
        assertEquals(expected, status, this::toString);
        return this;
    }

    /** Asserts status 0 and an empty standard error. */
    public CommandResult assertClean() {
        assertEquals("", assertStatus(0).err);
        return this;
    }

    /** Asserts the status, and that standard error has all the given parts. */
    public CommandResult assertFails(int expected, String... parts) {
        assertStatus(expected);
        for (String part : parts) {
            assertContains(err, part);
        }
        return this;
    }

    /** Returns the lines of standard output in an order that does not depend on the ranks' timing. */
    public List<String> sortedLines() {
        return out.lines().sorted().toList();
    }

    public static void assertContains(String text, String part) {
        assertTrue(text.contains(part), () -> "expected '" + part + "' in:\n" + text);
    }
}
