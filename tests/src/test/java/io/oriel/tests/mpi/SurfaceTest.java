package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Command;
import java.io.InputStream;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.FieldModel;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import mpi.Comm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Struct;
import mpi.Win;
import org.junit.jupiter.api.Test;

/** Compares the package's class files with the lists of what it promises. */
class SurfaceTest {
    @Test
    void thePackageHasTheListedMembersAndNoOthers() throws Exception {
        Set<String> expected = new TreeSet<>(Member.lines("members.txt"));
        expected.addAll(Member.lines("additions.txt"));
        Set<String> found = new TreeSet<>();
        for (Class<?> type : publicClasses()) {
            for (Field field : type.getDeclaredFields()) {
                if (isVisible(field)) {
                    assertTrue(Modifier.isFinal(field.getModifiers()), field::toString);
                    String value = field.getType() == int.class ? " = " + field.get(null) : "";
                    found.add(describe(field, field.getType(), field.getName()) + value);
                }
            }
            for (Constructor<?> constructor : type.getDeclaredConstructors()) {
                if (isVisible(constructor)) {
                    found.add(describe(constructor, void.class, "<init>") + parameters(constructor));
                }
            }
            for (Method method : type.getDeclaredMethods()) {
                boolean pairsOwn = method.getName().equals("newData") && type != Struct.class;
                if (isVisible(method) && !pairsOwn) {
                    found.add(describe(method, method.getReturnType(), method.getName()) + parameters(method));
                }
            }
        }
        assertEquals(
                List.of(),
                expected.stream().filter(line -> !found.contains(line)).toList(),
                "missing");
        assertEquals(
                List.of(),
                found.stream().filter(line -> !expected.contains(line)).toList(),
                "not listed");
    }

    @Test
    void theClassesHaveTheirOldParents() throws Exception {
        for (Class<?> type : publicClasses()) {
            String name = nameOf(type);
            String usual = name.matches("Int2|\\w+Int")
                    ? "Struct"
                    : name.matches("(Int2|\\w+Int)\\$Data") ? "Struct$Data" : "Object";
            List<String> parents = Stream.concat(
                            Stream.of(type.isInterface() ? Object.class : type.getSuperclass()),
                            Stream.of(type.getInterfaces()))
                    .map(SurfaceTest::nameOf)
                    .toList();
            assertEquals(Member.PARENTS.getOrDefault(name, List.of(usual)), parents, name);
        }
    }

    @Test
    void onlyTheIntegersOfWinAndCommAreInlined() throws Exception {
        Set<String> constant = new TreeSet<>();
        for (Class<?> type : List.of(MPI.class, Win.class, Comm.class)) {
            try (InputStream in = type.getResourceAsStream(type.getSimpleName() + ".class")) {
                for (FieldModel field : ClassFile.of().parse(in.readAllBytes()).fields()) {
                    if (field.flags().has(AccessFlag.PUBLIC)
                            && field.findAttribute(Attributes.constantValue()).isPresent()) {
                        constant.add(field.fieldName().stringValue());
                    }
                }
            }
        }
        assertEquals(Set.of("WIN_NULL", "FLAVOR_PRIVATE", "FLAVOR_SHARED", "TYPE_SHARED"), constant);
    }

    private static List<Class<?>> publicClasses() throws Exception {
        List<Class<?>> classes = new ArrayList<>();
        try (Stream<Path> files = Files.list(Command.ROOT.resolve("mpi/src/main/java/mpi"))) {
            for (Path file : files.toList()) {
                String name = file.getFileName().toString().replace(".java", "");
                if (!name.equals("package-info")) {
                    classes.addAll(List.of(Class.forName("mpi." + name).getNestMembers()));
                }
            }
        }
        classes.removeIf(type -> !Modifier.isPublic(type.getModifiers()));
        return classes;
    }

    private static boolean isVisible(java.lang.reflect.Member member) {
        return !member.isSynthetic() && (member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0;
    }

    private static String describe(java.lang.reflect.Member member, Class<?> type, String name) {
        String modifier = Modifier.toString(member.getModifiers() & (Modifier.STATIC | Modifier.PROTECTED));
        return (modifier + " " + nameOf(type) + " " + nameOf(member.getDeclaringClass()) + "." + name).strip();
    }

    private static String parameters(java.lang.reflect.Executable call) {
        return Stream.of(call.getParameterTypes()).map(SurfaceTest::nameOf).collect(Collectors.joining(",", "(", ")"))
                + (List.of(call.getExceptionTypes()).contains(MPIException.class) ? "!" : "");
    }

    private static String nameOf(Class<?> type) {
        return type.getTypeName().replaceAll(".*\\.", "");
    }
}
