import org.jspecify.annotations.NullMarked;

/** The {@code oriel} command, and the launcher that starts a job on one machine. No rank loads this module. */
@NullMarked
module io.oriel.launcher {
    requires io.oriel.check;
    requires io.oriel.mpi;
    requires static org.jspecify;

    // Only the command needs these two modules, and it runs from the class path.
    requires static info.picocli;
    requires static jdk.compiler;

    exports io.oriel.launcher to
            io.oriel.tests;
}
