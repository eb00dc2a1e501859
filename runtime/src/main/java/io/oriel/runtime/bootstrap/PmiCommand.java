package io.oriel.runtime.bootstrap;

import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * One line of PMI-1. It consists of {@code name=value} fields separated by spaces, in an order that differs between
 * launchers.
 */
public record PmiCommand(String line) {
    @Nullable
    String find(String name) {
        for (String field : line.split(" ", -1)) {
            if (field.startsWith(name) && field.startsWith("=", name.length())) {
                return field.substring(name.length() + 1);
            }
        }
        return null;
    }

    public String text(String name) throws ProtocolException {
        String value = find(name);
        if (value == null) {
            throw new ProtocolException("the message '" + line + "' lacks the field " + name);
        }
        return value;
    }

    public int number(String name) throws ProtocolException {
        try {
            return Integer.parseInt(text(name));
        } catch (NumberFormatException e) {
            throw new ProtocolException("the field " + name + " of the message '" + line + "' is not a number");
        }
    }

    boolean is(String command) {
        return command.equals(find("cmd"));
    }
}
