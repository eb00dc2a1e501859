import org.jspecify.annotations.NullMarked;

/** Windows for one-sided communication, and the interface for an MPI that hosts them. */
@NullMarked
module io.oriel.osc {
    requires static org.jspecify;
    requires jdk.net;
    requires transitive io.oriel.datatype;
    requires transitive io.oriel.ops;

    exports io.oriel;
    exports io.oriel.spi;
    exports io.oriel.transport to
            io.oriel.sm,
            io.oriel.rdma,
            io.oriel.runtime,
            io.oriel.metrics,
            io.oriel.check;
    exports io.oriel.stats to
            io.oriel.runtime,
            io.oriel.metrics,
            io.oriel.check;
    exports io.oriel.engine to
            io.oriel.runtime,
            io.oriel.metrics,
            io.oriel.check;
    exports io.oriel.group to
            io.oriel.runtime,
            io.oriel.metrics,
            io.oriel.check;
    exports io.oriel.config to
            io.oriel.mpi,
            io.oriel.sm,
            io.oriel.rdma,
            io.oriel.runtime,
            io.oriel.launcher,
            io.oriel.check;
    exports io.oriel.failure to
            io.oriel.runtime,
            io.oriel.check;
    exports io.oriel.progress to
            io.oriel.runtime,
            io.oriel.metrics,
            io.oriel.check;
    exports io.oriel.window.memory to
            io.oriel.runtime;
    exports io.oriel.window to
            io.oriel.runtime,
            io.oriel.check;
    exports io.oriel.wireup to
            io.oriel.runtime,
            io.oriel.metrics,
            io.oriel.launcher;
    exports io.oriel.listener to
            io.oriel.check,
            io.oriel.runtime;

    uses io.oriel.transport.NetworkProvider;
    uses io.oriel.transport.SharedMemoryAllocator;
    uses io.oriel.transport.TransportProvider;
}
