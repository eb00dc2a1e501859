/**
 * The API of the Java bindings that Open MPI shipped up to version 5. Programs that were written for those bindings,
 * and their class files, run on it unchanged. Each call means what the MPI call of that name does.
 *
 * <p>A <em>buffer</em> is a primitive array or a {@link java.nio.Buffer}, on the heap or direct. Its data starts at
 * element 0 whatever its position, limit and byte order, and it may be null where the count is 0.
 *
 * <p>An error goes to the {@link mpi.Errhandler} of the window or communicator that the call belongs to, and otherwise
 * to that of {@link mpi.MPI#COMM_WORLD}. A call before {@link mpi.MPI#Init} or after {@link mpi.MPI#Finalize} always
 * throws.
 */
@NullMarked
package mpi;

import org.jspecify.annotations.NullMarked;
