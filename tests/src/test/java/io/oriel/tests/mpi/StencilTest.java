package io.oriel.tests.mpi;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.io.IOException;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.ExceptionsAttribute;
import java.lang.constant.ClassDesc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StencilTest {
    private static final String SOURCE =
            Command.ROOT.resolve("examples/Stencil.java").toString();

    @TempDir
    static Path stubs;

    @TempDir
    static Path classes;

    /** Compiles the example for Java 8 against class files that have only the old API's signatures. */
    @BeforeAll
    static void compileWithoutOriel() throws IOException {
        Map<String, List<Member>> byOwner =
                Member.lines("members.txt").stream().map(Member::parse).collect(Collectors.groupingBy(Member::owner));
        Files.createDirectory(stubs.resolve("mpi"));
        for (String owner : byOwner.keySet()) {
            ClassFile.of().buildTo(stubs.resolve("mpi/" + owner + ".class"), Member.describe(owner), type -> {
                List<ClassDesc> parents = Member.PARENTS.getOrDefault(owner, List.of("Object")).stream()
                        .map(Member::describe)
                        .toList();
                type.withVersion(ClassFile.JAVA_8_VERSION, 0)
                        .withFlags(ClassFile.ACC_PUBLIC
                                | (owner.equals("Freeable") ? ClassFile.ACC_INTERFACE | ClassFile.ACC_ABSTRACT : 0))
                        .withSuperclass(parents.getFirst())
                        .withInterfaceSymbols(parents.subList(1, parents.size()));
                byOwner.get(owner).forEach(member -> declare(type, member));
            });
        }
        String[] arguments = {
            "--release", "8", "-Xlint:-options", "-cp", stubs.toString(), "-d", classes.toString(), SOURCE
        };
        assertEquals(0, ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, arguments));
    }

    private static void declare(ClassBuilder type, Member member) {
        int flags = ClassFile.ACC_PUBLIC | (member.modifier().equals("static") ? ClassFile.ACC_STATIC : 0);
        if (member.parameters() == null) {
            type.withField(member.name(), Member.describe(member.type()), flags);
        } else {
            type.withMethod(member.name(), member.descriptor(), flags, method -> {
                if (member.checked()) {
                    method.with(ExceptionsAttribute.ofSymbols(Member.describe("MPIException")));
                }
            });
        }
    }

    @Test
    @Tag("slow")
    void theSourceRuns() {
        CommandResult result =
                Command.oriel("run", "-n", "3", SOURCE, "20", "51").run().assertClean();
        assertContains(result.out(), "Verified 51 steps on 3 x 1 tiles of 20 x 20 cells");
    }

    @Test
    @Tag("slow")
    void classFilesCompiledWithoutOrielRun() {
        CommandResult result = Command.oriel("run", "-n", "8", "-cp", classes.toString(), "Stencil", "9", "40")
                .run()
                .assertClean();
        assertContains(result.out(), "Verified 40 steps on 4 x 2 tiles");
    }

    @Test
    void plainJavaNeedsNoFlag() {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String path = Command.oriel("classpath").run().out().strip() + ":" + classes;
        CommandResult alone =
                Command.of(java, "-cp", path, "Stencil", "16", "30").run().assertStatus(0);
        assertContains(alone.out(), "on 1 x 1 tiles");
        CommandResult two = Command.of(
                        "mpiexec.mpich", "-iface", "lo", "-n", "2", java, "-cp", path, "Stencil", "16", "30")
                .run()
                .assertStatus(0);
        assertContains(two.out(), "on 2 x 1 tiles");
    }
}
