import org.jspecify.annotations.NullMarked;

/** Jobs and communicators, which host Oriel's windows. */
@NullMarked
module io.oriel.runtime {
    requires transitive io.oriel.osc;
    requires static org.jspecify;
    requires jdk.net;

    exports io.oriel.runtime;
    exports io.oriel.runtime.collective to
            io.oriel.mpi;
    exports io.oriel.runtime.communicator to
            io.oriel.mpi,
            io.oriel.metrics;
    exports io.oriel.runtime.p2p to
            io.oriel.mpi;
    exports io.oriel.runtime.monitor to
            io.oriel.metrics,
            io.oriel.launcher;
    exports io.oriel.runtime.bootstrap to
            io.oriel.launcher;

    uses io.oriel.runtime.monitor.MetricsPlugin;
}
