package io.oriel.check.agent;

import io.oriel.check.recording.SiteNames;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The Java agent that makes the application's classes report their loads, stores and operations to the checker. */
public final class CheckAgent implements ClassFileTransformer {
    private static volatile boolean isRunning;

    private final Instrumentation instrumentation;

    private CheckAgent(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    /** The JVM calls this for the option {@code -javaagent}. */
    public static synchronized void premain(@Nullable String options, Instrumentation instrumentation) {
        if (!isRunning) {
            isRunning = true;
            instrumentation.addTransformer(new CheckAgent(instrumentation));
        }
    }

    public static boolean isRunning() {
        return isRunning;
    }

    /** Returns the JVM option that starts the agent, unless its classes are not in a jar. */
    public static Optional<String> option() {
        try {
            CodeSource source = CheckAgent.class.getProtectionDomain().getCodeSource();
            return Optional.of(Path.of(source.getLocation().toURI()))
                    .filter(Files::isRegularFile)
                    .map(jar -> "-javaagent:" + jar);
        } catch (URISyntaxException | RuntimeException _) {
            return Optional.empty();
        }
    }

    @Override
    public byte @Nullable [] transform(
            Module module,
            @Nullable ClassLoader loader,
            @Nullable String internalName,
            @Nullable Class<?> redefined,
            ProtectionDomain domain,
            byte[] bytes) {
        String name = internalName == null ? "" : internalName.replace('/', '.');
        if (loader == null
                || !SiteNames.isApplication(name)
                || name.startsWith("org.junit.")
                || isOfJdk(module)
                || !seesHooks(loader)) {
            return null;
        }
        try {
            byte[] instrumented = instrument(name, loader, bytes);
            if (instrumented != null) {
                exportHooksTo(module);
            }
            return instrumented;
        } catch (RuntimeException e) {
            System.getLogger("io.oriel")
                    .log(
                            System.Logger.Level.WARNING,
                            "the checker cannot see the loads and stores of " + name + ": " + e.getMessage());
            return null;
        }
    }

    private static byte @Nullable [] instrument(String name, ClassLoader loader, byte[] bytes) {
        ClassFile classFile =
                ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.defaultResolver()
                        .orElse(ClassHierarchyResolver.ofResourceParsing(loader).cached())));
        ClassModel type = classFile.parse(bytes);
        if (type.methods().stream().noneMatch(AccessInstrumenter::hasWork)) {
            return null;
        }
        return classFile.transformClass(type, (builder, element) -> {
            if (element instanceof MethodModel method && AccessInstrumenter.hasWork(method)) {
                builder.transformMethod(method, (methodBuilder, part) -> {
                    if (part instanceof CodeModel code) {
                        methodBuilder.withCode(codeBuilder ->
                                new AccessInstrumenter(name, type, method, codeBuilder).instrument(code));
                    } else {
                        methodBuilder.with(part);
                    }
                });
            } else {
                builder.with(element);
            }
        });
    }

    /** The compiler and the JDK's other tools belong to the application's class loader. */
    private static boolean isOfJdk(Module module) {
        return module.isNamed()
                && (module.getName().startsWith("jdk.") || module.getName().startsWith("java."));
    }

    private static boolean seesHooks(ClassLoader loader) {
        ClassLoader ancestor = loader;
        while (ancestor != null && !ancestor.equals(AccessHooks.class.getClassLoader())) {
            ancestor = ancestor.getParent();
        }
        return ancestor != null;
    }

    private void exportHooksTo(Module module) {
        Module own = AccessHooks.class.getModule();
        instrumentation.redefineModule(module, Set.of(own), Map.of(), Map.of(), Set.of(), Map.of());
        instrumentation.redefineModule(
                own,
                Set.of(),
                Map.of(AccessHooks.class.getPackageName(), Set.of(module)),
                Map.of(),
                Set.of(),
                Map.of());
    }
}
