import org.jspecify.annotations.NullMarked;

/** Jobs and communicators, which host Oriel's windows, and the {@code oriel} command. */
@NullMarked
module io.oriel.runtime {
    requires transitive io.oriel.osc;
    requires static org.jspecify;

    // For the command alone, which runs from the class path.
    requires static info.picocli;
    requires static jdk.compiler;

    exports io.oriel.runtime;
    exports io.oriel.runtime.collective to
            io.oriel.mpi;
    exports io.oriel.runtime.communicator to
            io.oriel.mpi;
    exports io.oriel.runtime.p2p to
            io.oriel.mpi;
    exports io.oriel.runtime.monitor to
            io.oriel.metrics;
    exports io.oriel.runtime.launch to
            io.oriel.tests;
    exports io.oriel.runtime.bootstrap to
            io.oriel.tests;

    uses io.oriel.runtime.monitor.MetricsPlugin;
}
