package io.oriel.command;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.oriel.Request;
import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.MessageHandler;
import io.oriel.spi.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks that the packages and classes keep to the layers that {@code docs/architecture.md} describes. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .importPaths(
                    ModuleOrderTest.ORDER.stream().map(ModuleOrderTest::classes).toList());

    /** The packages of the public API. They hand their work to the internal ones, which use their types in turn. */
    private static final String[] FACADES = {"io.oriel", "io.oriel.spi", "io.oriel.datatype", "io.oriel.runtime"};

    private static final String[] MESSAGING_CORE = {
        "io.oriel.config", "io.oriel.transport", "io.oriel.failure", "io.oriel.progress", "io.oriel.wireup"
    };

    @Test
    void packagesFormNoCycleApartFromTheFacades() {
        slices().matching("io.oriel.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(resideInAnyPackage(FACADES), alwaysTrue())
                .check(CLASSES);
    }

    @Test
    void theMessagingCoreKnowsNothingOfWindows() {
        var below = resideInAnyPackage(
                "java..", "jdk..", "org.jspecify..", "io.oriel.error..", "io.oriel.memory", "io.oriel.datatype.layout");
        classes()
                .that()
                .resideInAnyPackage(MESSAGING_CORE)
                .should()
                .onlyDependOnClassesThat(below.or(resideInAnyPackage(MESSAGING_CORE))
                        .or(belongToAnyOf(Host.class, Request.class, Request[].class)))
                .check(CLASSES);
    }

    @Test
    void onlyTheConfigurationReadsTheEnvironmentInARank() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.oriel.config", "io.oriel.launcher..", "io.oriel.junit")
                .should()
                .callMethod(System.class, "getenv")
                .orShould()
                .callMethod(System.class, "getenv", String.class)
                .check(CLASSES);
    }

    @Test
    void handlersReadMessagesOnlyThroughTheBoundsCheckedView() {
        // AmHandler uses raw addresses only for the window's memory, and not for messages.
        noClasses()
                .that()
                .implement(MessageHandler.class)
                .and()
                .doNotHaveSimpleName("AmHandler")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(UnsafeMemory.class)
                .check(CLASSES);
    }

    @Test
    void noTwoClassesShareASimpleNameApartFromPackageMpi() throws IOException {
        Map<String, List<Path>> byName = new TreeMap<>();
        for (String module : Stream.concat(ModuleOrderTest.ORDER.stream(), Stream.of("bench"))
                .toList()) {
            try (Stream<Path> files = Files.walk(Command.ROOT.resolve(module).resolve("src"))) {
                files.filter(file -> file.toString().matches(".*/java/io/oriel/.*/?[A-Z]\\w*\\.java"))
                        .forEach(file -> byName.computeIfAbsent(
                                        file.getFileName().toString(), _ -> new ArrayList<>())
                                .add(file));
            }
        }
        assertTrue(byName.containsKey("Window.java"));
        assertEquals(
                List.of(),
                byName.values().stream().filter(files -> files.size() > 1).toList());
    }
}
