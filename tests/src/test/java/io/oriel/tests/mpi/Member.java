package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One line of a list of members. The parameters are null for a field, and the value is null if the list has none. */
record Member(
        String modifier,
        String type,
        String owner,
        String name,
        List<String> parameters,
        boolean checked,
        Integer value) {
    /** The superclass and interfaces of each class that has any. */
    static final Map<String, List<String>> PARENTS = Map.ofEntries(
            Map.entry("Comm", List.of("Object", "Freeable", "Cloneable")),
            Map.entry("Intracomm", List.of("Comm")),
            Map.entry("CartComm", List.of("Intracomm")),
            Map.entry("GraphComm", List.of("Intracomm")),
            Map.entry("Prequest", List.of("Request")),
            Map.entry("Count", List.of("Object", "Comparable")),
            Map.entry("Datatype", List.of("Object", "Freeable", "Cloneable")),
            Map.entry("Info", List.of("Object", "Freeable", "Cloneable")),
            Map.entry("Group", List.of("Object", "Freeable")),
            Map.entry("Op", List.of("Object", "Freeable")),
            Map.entry("Request", List.of("Object", "Freeable")),
            Map.entry("Win", List.of("Object", "Freeable")),
            Map.entry("MPIException", List.of("Exception")));

    private static final Pattern LINE =
            Pattern.compile("(static |protected |)(\\S+) (\\S+)\\.([\\w<>]+)(?:\\((.*)\\))?(!)?(?: = (\\S+))?");

    static List<String> lines(String resource) throws IOException {
        try (InputStream in = Member.class.getResourceAsStream(resource)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .toList();
        }
    }

    static Member parse(String line) {
        Matcher parts = LINE.matcher(line);
        assertTrue(parts.matches(), line);
        List<String> parameters = parts.group(5) == null
                ? null
                : Pattern.compile(",")
                        .splitAsStream(parts.group(5))
                        .filter(type -> !type.isEmpty())
                        .toList();
        return new Member(
                parts.group(1).strip(),
                parts.group(2),
                parts.group(3),
                parts.group(4),
                parameters,
                parts.group(6) != null,
                parts.group(7) == null ? null : Integer.valueOf(parts.group(7)));
    }

    static ClassDesc describe(String type) {
        if (type.endsWith("[]")) {
            return describe(type.substring(0, type.length() - 2)).arrayType();
        }
        Class<?> primitive = Class.forPrimitiveName(type);
        if (primitive != null) {
            return primitive.describeConstable().orElseThrow();
        }
        boolean lang = Set.of("Object", "String", "Throwable", "Exception", "Cloneable", "Comparable")
                .contains(type);
        return ClassDesc.of(lang ? "java.lang" : type.endsWith("Buffer") ? "java.nio" : "mpi", type);
    }

    MethodTypeDesc descriptor() {
        return MethodTypeDesc.of(
                describe(type), parameters.stream().map(Member::describe).toList());
    }
}
