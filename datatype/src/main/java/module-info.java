import org.jspecify.annotations.NullMarked;

/** Datatypes, and the exception that every other module throws. */
@NullMarked
module io.oriel.datatype {
    requires static org.jspecify;

    exports io.oriel.datatype;
    exports io.oriel.error;
    exports io.oriel.datatype.layout to
            io.oriel.ops,
            io.oriel.osc,
            io.oriel.runtime,
            io.oriel.mpi,
            io.oriel.check;
    exports io.oriel.error.context to
            io.oriel.mpi,
            io.oriel.osc,
            io.oriel.runtime;
    exports io.oriel.codegen to
            io.oriel.ops;
    exports io.oriel.ffi to
            io.oriel.osc,
            io.oriel.sm,
            io.oriel.rdma,
            io.oriel.runtime;
    exports io.oriel.memory to
            io.oriel.ops,
            io.oriel.osc,
            io.oriel.sm,
            io.oriel.rdma,
            io.oriel.runtime,
            io.oriel.mpi,
            io.oriel.check;
}
