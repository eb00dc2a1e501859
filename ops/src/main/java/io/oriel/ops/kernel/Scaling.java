package io.oriel.ops.kernel;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import org.jspecify.annotations.Nullable;

/**
 * Multiplies elements by one factor, by the rules of {@link Op#PROD}. This is the first step of a scaled accumulate.
 */
public final class Scaling {
    /** The table is filled without a lock. An entry's field is final, and two entries for one type are equivalent. */
    private static final @Nullable Scaling[] TABLE = new Scaling[PredefinedType.values().length];

    private final Kernel product;

    private Scaling(PredefinedType type) {
        if (!new TypeAndOp(type, Op.PROD).isValid()) {
            throw new OrielException(
                    ErrorClass.OP,
                    "a scaled accumulate is not defined on " + type + ": it takes " + Kernels.typesOf(Op.PROD));
        }
        product = Kernels.of(type, Op.PROD);
    }

    /**
     * Returns the scaling of a type.
     *
     * @throws OrielException of class OP unless the type is an integer, floating-point or complex type
     */
    public static Scaling of(PredefinedType type) {
        Scaling scaling = TABLE[type.ordinal()];
        if (scaling == null) {
            scaling = new Scaling(type);
            TABLE[type.ordinal()] = scaling;
        }
        return scaling;
    }

    /**
     * Multiplies {@code count} contiguous elements in place by the element at {@code factorAddress}, which is not one
     * of them.
     */
    public void apply(long factorAddress, long address, long count) {
        product.scale(factorAddress, address, count);
    }
}
