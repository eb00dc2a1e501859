import org.jspecify.annotations.NullMarked;

/** Windows: the API, the protocols behind it, and the interfaces for hosts and backends. */
@NullMarked
module io.oriel.osc {
    requires static org.jspecify;
    requires jdk.net;
    requires transitive io.oriel.datatype;
    requires transitive io.oriel.ops;

    exports io.oriel;
    exports io.oriel.spi;
    exports io.oriel.backend to
            io.oriel.sm,
            io.oriel.rdma,
            io.oriel.runtime;
    exports io.oriel.count to
            io.oriel.runtime,
            io.oriel.metrics;
    exports io.oriel.engine to
            io.oriel.runtime,
            io.oriel.metrics;
    exports io.oriel.group to
            io.oriel.runtime,
            io.oriel.metrics;
    exports io.oriel.progress to
            io.oriel.rdma,
            io.oriel.runtime,
            io.oriel.metrics;
    exports io.oriel.network to
            io.oriel.rdma;

    uses io.oriel.backend.Allocator;
    uses io.oriel.backend.BackendProvider;
}
