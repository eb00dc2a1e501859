import org.jspecify.annotations.NullMarked;

/** Jobs and communicators, which host Oriel's windows. */
@NullMarked
module io.oriel.runtime {
    requires transitive io.oriel.osc;
    requires static org.jspecify;
    requires jdk.net;

    exports io.oriel.runtime;
    exports io.oriel.runtime.collective to
            io.oriel.mpi,
            io.oriel.check;
    exports io.oriel.runtime.communicator to
            io.oriel.mpi,
            io.oriel.metrics,
            io.oriel.tests;
    exports io.oriel.runtime.p2p to
            io.oriel.mpi,
            io.oriel.check;
    exports io.oriel.runtime.monitor to
            io.oriel.metrics,
            io.oriel.launcher,
            io.oriel.check,
            io.oriel.tests;
    exports io.oriel.runtime.bootstrap to
            io.oriel.launcher;

    uses io.oriel.runtime.monitor.CheckPlugin;
    uses io.oriel.runtime.monitor.MetricsPlugin;
}
