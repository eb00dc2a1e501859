package mpi;

/** A handle that the program gives up when it is done with it. */
public interface Freeable {
    /** Gives up the handle. Operations that were started with it go on. */
    void free() throws MPIException;
}
