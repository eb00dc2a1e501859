package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.collective.ReduceOp;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The function of an {@link Op}. It does {@code inOut[i] = in[i] OP inOut[i]}, where {@code in} comes from the lower
 * ranks. A subclass overrides either {@code call} method. One reduction may call the function several times, on parts
 * of the data.
 */
public abstract class UserFunction {
    /** Creates a function. */
    public UserFunction() {}

    /** Combines {@code count} elements in two arrays of the datatype's base type, such as {@code int[]}. */
    public void call(Object in, Object inOut, int count, Datatype type) throws MPIException {
        throw new MPIException(MPI.ERR_OP, getClass().getName() + " must override one of its two call methods", null);
    }

    /**
     * Combines {@code count} elements in two buffers in native byte order, which are valid only during the call. Unless
     * it is overridden, this method copies them to arrays and calls the other form.
     */
    public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype type) throws MPIException {
        Object results = type.base().toArray(inOut);
        call(type.base().toArray(in), results, count, type);
        BaseType.copy(results, inOut);
    }

    final ReduceOp.Custom on(Datatype type) {
        return (in, inOut, count) -> {
            try {
                call(view(in), view(inOut), count, type);
            } catch (MPIException e) {
                throw new OrielException(ErrorClass.OP, "the UserFunction failed: " + e.getMessage(), e);
            }
        };
    }

    private static ByteBuffer view(MemorySegment memory) {
        return memory.asByteBuffer().order(ByteOrder.nativeOrder());
    }
}
