import org.jspecify.annotations.NullMarked;

/** The operations of accumulates and reductions, and their kernels. */
@NullMarked
module io.oriel.ops {
    requires io.oriel.datatype;
    requires static jdk.incubator.vector;
    requires static org.jspecify;

    exports io.oriel.ops;
    exports io.oriel.ops.kernel to
            io.oriel.osc,
            io.oriel.runtime,
            io.oriel.mpi,
            io.oriel.launcher;
}
