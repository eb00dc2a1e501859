package io.oriel.ops.kernel;

import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Basic.Kind;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Templates;
import io.oriel.ops.Op;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The kernel for each valid pair of type and operation, made on first use. */
public final class Kernels {
    private static final int OPS = Op.values().length;

    /** Read without the lock: a kernel has no state to publish, and a stale null only leads to the lock. */
    private static final @Nullable Kernel[] TABLE = new Kernel[Basic.values().length * OPS];

    private Kernels() {}

    /**
     * Returns the kernel of an operation on a type.
     *
     * @throws OrielException of class OP if the operation is null or does not take the type
     */
    public static Kernel of(Basic type, @Nullable Op op) {
        Kernel kernel = op == null ? null : TABLE[slot(type, op)];
        return kernel != null ? kernel : create(type, op);
    }

    /** Throws what {@link #of} would. The commonest case, a sum of words, needs no look-up. */
    public static void check(Basic type, @Nullable Op op) {
        if (op != Op.SUM || !type.isWord()) {
            of(type, op);
        }
    }

    /**
     * Checks that compare-and-swap takes a type.
     *
     * @throws OrielException of class TYPE unless it is an integer, BOOLEAN or BYTE
     */
    public static void checkCompareAndSwap(Basic type) {
        if (!type.isScalar() || type.kind() == Kind.FLOATING) {
            throw notComparable(type);
        }
    }

    /** Says how wide the vectors in use are, or why the scalar kernels are in use. */
    public static String description() {
        return Vectors.description();
    }

    /** Lists the types that an operation takes, for a message. */
    static String typesOf(Op op) {
        return Arrays.stream(Basic.values())
                .filter(type -> new Cell(type, op).isValid())
                .map(Basic::name)
                .collect(Collectors.joining(", "));
    }

    private static int slot(Basic type, Op op) {
        return type.ordinal() * OPS + op.ordinal();
    }

    private static synchronized Kernel create(Basic type, @Nullable Op op) {
        if (op == null) {
            throw new OrielException(
                    ErrorClass.OP, "the operation on " + type + " is null: it must be an Op, such as SUM");
        }
        var cell = new Cell(type, op);
        if (!cell.isValid()) {
            throw new OrielException(ErrorClass.OP, op + " is not defined on " + type + ": it takes " + typesOf(op));
        }
        Kernel kernel = TABLE[slot(type, op)];
        if (kernel == null) {
            kernel = Templates.instantiate(MethodHandles.lookup(), KernelTemplate.class, Kernel.class, cell);
            TABLE[slot(type, op)] = kernel;
        }
        return kernel;
    }

    private static OrielException notComparable(Basic type) {
        return new OrielException(
                ErrorClass.TYPE,
                "compare-and-swap is not defined on " + type + ": it takes integers, BOOLEAN and BYTE");
    }
}
