package io.oriel.command;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Compares the exported names with two lists: {@code api.txt} has those of the present code, and {@code api-0.1.0.txt}
 * has those of that release. A release's list never changes, and the code keeps every name in it.
 */
class ApiTest {
    private static final Path PROMISED = Command.ROOT.resolve("tests/src/test/resources/api.txt");
    private static final Path RELEASED = PROMISED.resolveSibling("api-0.1.0.txt");
    private static final String RELEASED_SHA_256 = "edf50814ed7265c2735467c167c42262f77af95f4a6741c04feb8303fafa432c";
    private static final Set<String> PACKAGES = new TreeSet<>();
    private static final Set<String> NAMES = new TreeSet<>();

    @BeforeAll
    static void listWhatIsExported() throws IOException, ClassNotFoundException {
        for (String folder : ModuleOrderTest.ORDER) {
            for (ModuleDescriptor.Exports exports :
                    ModuleOrderTest.descriptor(folder).exports()) {
                if (!exports.isQualified()) {
                    PACKAGES.add(exports.source());
                    list(ModuleOrderTest.classes(folder), exports.source());
                }
            }
        }
    }

    @Test
    void everyPromiseIsKept() throws IOException {
        assertEquals("", lacking(NAMES, Files.readAllLines(PROMISED)), "programs that use these would break");
    }

    @Test
    void everyNameOfTheReleaseIsKept() throws IOException {
        assertEquals("", lacking(NAMES, Files.readAllLines(RELEASED)), "programs for release 0.1.0 would break");
    }

    @Test
    void theListOfTheReleaseIsUnchanged() throws IOException, NoSuchAlgorithmException {
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(RELEASED));
        assertEquals(RELEASED_SHA_256, HexFormat.of().formatHex(digest), RELEASED + " must never be edited");
    }

    @Test
    void nothingIsPromisedByAccident() throws IOException {
        assertEquals("", lacking(Files.readAllLines(PROMISED), NAMES), "hide these, or add them to " + PROMISED);
    }

    @Test
    void theApiMentionsNoHiddenType() {
        Pattern ownPackage = Pattern.compile("io\\.oriel[a-z.]*(?=\\.[A-Z])");
        assertEquals(
                List.of(),
                NAMES.stream()
                        .filter(name -> !ownPackage
                                .matcher(name)
                                .results()
                                .map(MatchResult::group)
                                .allMatch(PACKAGES::contains))
                        .toList());
    }

    private static String lacking(Collection<String> found, Collection<String> wanted) {
        Set<String> lacking = new TreeSet<>(wanted);
        found.forEach(lacking::remove);
        return String.join("\n", lacking);
    }

    private static void list(Path classes, String packageName) throws IOException, ClassNotFoundException {
        try (Stream<Path> files = Files.list(classes.resolve(packageName.replace('.', '/')))) {
            for (Path file : files.toList()) {
                String name = file.getFileName().toString();
                if (name.matches("\\w+\\.class")) {
                    String simpleName = name.substring(0, name.indexOf('.'));
                    list(Class.forName(packageName + "." + simpleName, false, ApiTest.class.getClassLoader()));
                }
            }
        }
    }

    private static void list(Class<?> type) {
        if (!isVisible(type.getModifiers())) {
            return;
        }
        NAMES.add(type.getName());
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .filter(parent -> parent != Object.class && isVisible(parent.getModifiers()))
                .forEach(parent -> NAMES.add(type.getName() + " is a " + parent.getName()));
        List<Member> members = new ArrayList<>(List.of(type.getDeclaredFields()));
        members.addAll(List.of(type.getDeclaredConstructors()));
        members.addAll(List.of(type.getDeclaredMethods()));
        // A method that has moved to a superclass is still found by programs that name the subclass.
        if (type == Window.class) {
            members.addAll(List.of(type.getSuperclass().getDeclaredMethods()));
        }
        // The methods of a hidden superclass are the class's own.
        for (Class<?> parent = type.getSuperclass();
                parent != null && !isVisible(parent.getModifiers());
                parent = parent.getSuperclass()) {
            members.addAll(List.of(parent.getDeclaredMethods()));
        }
        for (Member member : members) {
            if (isVisible(member.getModifiers()) && !member.isSynthetic()) {
                NAMES.add((type.getName() + " " + describe(member)).replace("java.lang.", ""));
            }
        }
        Stream.of(type.getDeclaredClasses()).forEach(ApiTest::list);
    }

    private static String describe(Member member) {
        String scope = Modifier.isStatic(member.getModifiers()) ? "static " : "";
        if (member instanceof Field field) {
            return scope + field.getName() + ": " + field.getType().getTypeName();
        }
        String parameters = Arrays.stream(((Executable) member).getParameterTypes())
                .map(Class::getTypeName)
                .collect(Collectors.joining(", ", "(", ")"));
        return member instanceof Method method
                ? scope + method.getName() + parameters + ": "
                        + method.getReturnType().getTypeName()
                : "new" + parameters;
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }
}
