package io.oriel.ops.kernel;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import org.jspecify.annotations.Nullable;

/** The first half of a scaled accumulate: multiplies elements by one factor, by the rules of {@link Op#PROD}. */
public final class Scaling {
    /** Filled without a lock: the field of an entry is final, and two entries for one type are alike. */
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
     * @throws OrielException of class OP unless the type is an integer, floating or complex
     */
    public static Scaling of(PredefinedType type) {
        Scaling scaling = TABLE[type.ordinal()];
        if (scaling == null) {
            scaling = new Scaling(type);
            TABLE[type.ordinal()] = scaling;
        }
        return scaling;
    }

    /** Multiplies {@code count} contiguous elements in place by the one at {@code factorAddress}, not among them. */
    public void apply(long factorAddress, long address, long count) {
        product.scale(factorAddress, address, count);
    }
}
