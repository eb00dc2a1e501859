package io.oriel.launcher.cli;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.util.JavacTask;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.launcher.JavaArguments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.ForwardingJavaFileObject;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Compiles a {@code .java} program once for all ranks. If that were left to {@code java}, every rank would spend a
 * second on it and print every error. Unusual cases are still left to {@code java}.
 */
final class SourceProgram {
    private SourceProgram() {}

    /**
     * Compiles the program, together with the files beside it that it refers to.
     *
     * @return the arguments that run the program, or nothing if the compiler has printed errors
     */
    static Optional<JavaArguments> compile(JavaArguments user, Path classes) throws IOException {
        Path source = Path.of(user.program().getFirst());
        if (!Files.isRegularFile(source) || !Files.isReadable(source)) {
            throw new OrielException(ErrorClass.ARG, "cannot read the source file " + source);
        }
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var diagnostics = new DiagnosticCollector<JavaFileObject>();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(diagnostics, null, null)) {
            var file = List.of(
                    new AnyName(files.getJavaFileObjects(source).iterator().next()));
            var parser = (JavacTask) compiler.getTask(null, files, diagnostics, null, null, file);
            CompilationUnitTree unit = parser.parse().iterator().next();
            if (printErrors(diagnostics)) {
                return Optional.empty();
            }
            String packagePrefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
            Optional<Path> root = root(source, packagePrefix);
            if (root.isEmpty() || Files.exists(root.get().resolve("module-info.java"))) {
                return Optional.of(user);
            }
            List<String> options = options(user, root.get(), Files.createDirectory(classes));
            if (!compiler.getTask(null, files, diagnostics, options, null, file).call()) {
                printErrors(diagnostics);
                return Optional.empty();
            }
            // As under java's own launcher, files in the source tree are resources.
            String classPath = classes + ":" + root.get() + ":" + user.classPath();
            return Optional.of(mainClass(unit)
                    .map(name -> replaceProgram(user, classPath, packagePrefix + name))
                    .orElse(user));
        }
    }

    private static List<String> options(JavaArguments user, Path root, Path classes) throws IOException {
        return List.of(
                "-proc:none",
                "-Xprefer:source",
                "-Xdiags:verbose",
                "-XDstringConcat=inline",
                "--add-modules=jdk.incubator.vector",
                "--source-path=" + root,
                "--class-path=" + expandWildcards(user.classPath()) + String.join(":", InstallPaths.jars()),
                "-d",
                classes.toString());
    }

    /**
     * Expands {@code lib/*}, as the JDK's commands do and the compiler's API does not. Every entry of the result ends
     * with a colon.
     */
    private static String expandWildcards(String classPath) throws IOException {
        var expanded = new StringBuilder();
        for (String entry : classPath.split(":", -1)) {
            boolean wildcard = entry.equals("*") || entry.endsWith("/*");
            Path folder = Path.of(wildcard ? entry.substring(0, entry.length() - 1) : entry);
            if (wildcard && Files.isDirectory(folder)) {
                try (var jars = Files.newDirectoryStream(folder, "*.{jar,JAR}")) {
                    jars.forEach(jar -> expanded.append(jar).append(':'));
                }
            } else {
                expanded.append(entry).append(':');
            }
        }
        return expanded.toString();
    }

    private static boolean printErrors(DiagnosticCollector<JavaFileObject> diagnostics) {
        var errors = diagnostics.getDiagnostics().stream()
                .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
                .toList();
        errors.forEach(System.err::println);
        return !errors.isEmpty();
    }

    /** Returns the top of the source tree, if the file is in the folder of its package. */
    private static Optional<Path> root(Path source, String packagePrefix) {
        String path = source.toAbsolutePath().normalize().toString();
        String tail = "/" + packagePrefix.replace('.', '/') + source.getFileName();
        return path.endsWith(tail) && !path.contains(":")
                ? Optional.of(Path.of(path.substring(0, path.length() - tail.length() + 1)))
                : Optional.empty();
    }

    /** Returns the file's first class, if it declares a main method. */
    private static Optional<String> mainClass(CompilationUnitTree unit) {
        return unit.getTypeDecls().stream()
                .filter(ClassTree.class::isInstance)
                .map(ClassTree.class::cast)
                .findFirst()
                .filter(type -> type.getMembers().stream()
                        .anyMatch(member -> member instanceof MethodTree method
                                && method.getName().contentEquals("main")))
                .map(type -> type.getSimpleName().toString());
    }

    private static JavaArguments replaceProgram(JavaArguments user, String classPath, String mainClass) {
        var program = new ArrayList<>(user.program());
        program.set(0, mainClass);
        return new JavaArguments(user.options(), classPath, null, program);
    }

    /** Lets a public class have another name than its file, as java's own launcher does. */
    private static final class AnyName extends ForwardingJavaFileObject<JavaFileObject> {
        AnyName(JavaFileObject file) {
            super(file);
        }

        @Override
        public boolean isNameCompatible(String simpleName, Kind kind) {
            return kind == Kind.SOURCE && !simpleName.endsWith("-info");
        }
    }
}
