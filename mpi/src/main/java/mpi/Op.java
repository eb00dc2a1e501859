package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.collective.ReduceOp;
import org.jspecify.annotations.Nullable;

/** Says how a reduction or an accumulate combines elements. Accumulates take only the predefined operations. */
public final class Op implements Freeable {
    private final io.oriel.ops.@Nullable Op predefined;
    private final boolean commutative;
    private @Nullable UserFunction function;

    /**
     * Creates an operation for reductions. Reductions combine the ranks in order, whether the operation commutes or
     * not.
     */
    public Op(UserFunction function, boolean commute) {
        this.predefined = null;
        this.function = function;
        this.commutative = commute;
    }

    Op(io.oriel.ops.Op predefined) {
        this.predefined = predefined;
        this.commutative = true;
    }

    static io.oriel.ops.Op forAccumulate(@Nullable Op op) {
        if (op == null || op.predefined == null) {
            throw refuse(op);
        }
        return op.predefined;
    }

    static ReduceOp forReduction(@Nullable Op op, Datatype type) {
        UserFunction function = op == null ? null : op.function;
        return function == null ? ReduceOp.of(forAccumulate(op)) : function.on(type);
    }

    /** Tells whether the operands may be swapped. */
    public boolean isCommutative() {
        return commutative;
    }

    @Override
    public void free() throws MPIException {
        Errhandler.general().run(() -> {
            if (function == null) {
                throw predefined == null
                        ? refuse(this)
                        : new OrielException(ErrorClass.OP, "the predefined " + predefined + " cannot be freed");
            }
            function = null;
        });
    }

    /** Tells whether the operation was freed. */
    public boolean isNull() {
        return predefined == null && function == null;
    }

    private static OrielException refuse(@Nullable Op op) {
        if (op == null) {
            return new OrielException(ErrorClass.OP, "the operation is null");
        }
        return new OrielException(
                ErrorClass.OP,
                op.isNull()
                        ? "the operation was freed, or its function is null"
                        : "an accumulate takes only predefined operations, not a UserFunction");
    }
}
