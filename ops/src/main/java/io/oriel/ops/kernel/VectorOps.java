package io.oriel.ops.kernel;

import io.oriel.datatype.layout.PredefinedType.Kind;
import jdk.incubator.vector.VectorOperators;

/** Maps each lanewise operation to the Vector API's operator. */
final class VectorOps {
    private VectorOps() {}

    static VectorOperators.Binary of(TypeAndOp key) {
        boolean unsigned = key.type().kind() == Kind.UNSIGNED;
        return switch (key.op()) {
            case MAX -> unsigned ? VectorOperators.UMAX : VectorOperators.MAX;
            case MIN -> unsigned ? VectorOperators.UMIN : VectorOperators.MIN;
            case SUM -> VectorOperators.ADD;
            case PROD -> VectorOperators.MUL;
            case LAND, BAND -> VectorOperators.AND;
            case LOR, BOR -> VectorOperators.OR;
            case LXOR, BXOR -> VectorOperators.XOR;
            default -> throw new AssertionError(key);
        };
    }
}
