package io.oriel.ops.kernel;

import io.oriel.codegen.ClassSpecializer;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.PredefinedType.Kind;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The table of kernels for the valid pairs of type and operation. Each kernel is made on first use. */
public final class Kernels {
    private static final int OPS = Op.values().length;

    /**
     * The table is read without the lock. A kernel has no state to publish, and a stale null only leads to the lock.
     */
    private static final @Nullable Kernel[] TABLE = new Kernel[PredefinedType.values().length * OPS];

    private Kernels() {}

    /**
     * Returns the kernel of an operation on a type.
     *
     * @throws OrielException of class OP if the operation is null or does not take the type
     */
    public static Kernel of(PredefinedType type, @Nullable Op op) {
        Kernel kernel = op == null ? null : TABLE[slot(type, op)];
        return kernel != null ? kernel : create(type, op);
    }

    /** Throws what {@link #of} would throw. The commonest case, a sum of 32- or 64-bit integers, needs no look-up. */
    public static void check(PredefinedType type, @Nullable Op op) {
        if (op != Op.SUM || !type.isAtomicInteger()) {
            of(type, op);
        }
    }

    /**
     * Checks that compare-and-swap takes a type.
     *
     * @throws OrielException of class TYPE unless the type is an integer, BOOLEAN or BYTE
     */
    public static void checkCompareAndSwap(PredefinedType type) {
        if (!type.isScalar() || type.kind() == Kind.FLOATING) {
            throw notComparable(type);
        }
    }

    /** Says how wide the vectors in use are, or why the scalar kernels are in use. */
    public static String description() {
        return VectorKernel.description();
    }

    /** Lists the types that an operation takes, for an error message. */
    static String typesOf(Op op) {
        return Arrays.stream(PredefinedType.values())
                .filter(type -> new TypeAndOp(type, op).isValid())
                .map(PredefinedType::name)
                .collect(Collectors.joining(", "));
    }

    private static int slot(PredefinedType type, Op op) {
        return type.ordinal() * OPS + op.ordinal();
    }

    private static synchronized Kernel create(PredefinedType type, @Nullable Op op) {
        if (op == null) {
            throw new OrielException(
                    ErrorClass.OP, "the operation on " + type + " is null: it must be an Op, such as SUM");
        }
        var key = new TypeAndOp(type, op);
        if (!key.isValid()) {
            throw new OrielException(ErrorClass.OP, op + " is not defined on " + type + ": it takes " + typesOf(op));
        }
        Kernel kernel = TABLE[slot(type, op)];
        if (kernel == null) {
            kernel = ClassSpecializer.instantiate(MethodHandles.lookup(), KernelTemplate.class, Kernel.class, key);
            TABLE[slot(type, op)] = kernel;
        }
        return kernel;
    }

    private static OrielException notComparable(PredefinedType type) {
        return new OrielException(
                ErrorClass.TYPE,
                "compare-and-swap is not defined on " + type + ": it takes integers, BOOLEAN and BYTE");
    }
}
