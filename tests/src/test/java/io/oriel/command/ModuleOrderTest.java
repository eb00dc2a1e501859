package io.oriel.command;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Checks that each module's descriptor requires only earlier modules. The compiler checks the code against the
 * descriptors.
 */
class ModuleOrderTest {
    private static final List<String> CORE =
            List.of("datatype", "ops", "osc-api", "osc-sm", "osc-rdma", "runtime", "mpi");
    static final List<String> ORDER = Stream.concat(CORE.stream(), Stream.of("metrics", "check", "launcher", "tests"))
            .toList();

    @Test
    void aModuleRequiresOnlyThoseAboveIt() {
        List<String> above = new ArrayList<>();
        for (String folder : ORDER) {
            ModuleDescriptor module = descriptor(folder);
            for (ModuleDescriptor.Requires requires : module.requires()) {
                String name = requires.name();
                boolean optional = requires.modifiers().contains(ModuleDescriptor.Requires.Modifier.STATIC);
                if (name.startsWith("io.oriel.")) {
                    assertTrue(above.contains(name), folder + " requires " + name + ", which is not above it");
                } else if (CORE.contains(folder) && !optional) {
                    assertTrue(name.matches("(java|jdk)\\..*"), folder + " needs more than the JDK: " + name);
                }
            }
            above.add(module.name());
        }
    }

    static ModuleDescriptor descriptor(String folder) {
        return ModuleFinder.of(classes(folder)).findAll().iterator().next().descriptor();
    }

    static Path classes(String folder) {
        return Command.ROOT.resolve(folder).resolve("target/classes");
    }
}
