package mpi;

/** A handle that the application frees when it no longer needs it. */
public interface Freeable {
    /** Frees the handle. Operations that were started with it continue. */
    void free() throws MPIException;
}
