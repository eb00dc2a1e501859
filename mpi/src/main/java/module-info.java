import org.jspecify.annotations.NullMarked;

/** The API of Open MPI's former Java bindings, as a thin layer over Oriel's own. */
@NullMarked
module io.oriel.mpi {
    requires transitive io.oriel.runtime;
    requires static org.jspecify;

    exports mpi;
}
