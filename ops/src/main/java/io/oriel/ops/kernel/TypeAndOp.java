package io.oriel.ops.kernel;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.PredefinedType.Kind;
import io.oriel.ops.Op;

/** A pair of type and operation. Each copy of a kernel template has one as its constant. */
record TypeAndOp(PredefinedType type, Op op) {
    boolean isValid() {
        Kind kind = type.kind();
        boolean integer = kind == Kind.SIGNED || kind == Kind.UNSIGNED;
        return switch (op) {
            case MIN, MAX -> integer || kind == Kind.FLOATING;
            case SUM, PROD -> integer || kind == Kind.FLOATING || kind == Kind.COMPLEX;
            case LAND, LOR, LXOR -> integer || kind == Kind.BOOLEAN;
            case BAND, BOR, BXOR -> integer || kind == Kind.BYTE;
            case MINLOC, MAXLOC -> kind == Kind.PAIR;
            case REPLACE, NO_OP -> true;
        };
    }

    /**
     * Returns the size of one number, which is the whole element, a part of a complex number, or the value of a pair.
     */
    int width() {
        return switch (type.kind()) {
            case COMPLEX -> type.trueExtent() / 2;
            case PAIR -> type == PredefinedType.SHORT_INT ? Short.BYTES : type.trueExtent() - Integer.BYTES;
            default -> type.trueExtent();
        };
    }

    /** Tells whether that number is a float or a double. */
    boolean isFloating() {
        return type.kind() == Kind.FLOATING
                || type.kind() == Kind.COMPLEX
                || type == PredefinedType.FLOAT_INT
                || type == PredefinedType.DOUBLE_INT;
    }

    /** Returns the Java type of that number. */
    Class<?> numberClass() {
        return isFloating() ? (width() == Float.BYTES ? float.class : double.class) : bitsClass();
    }

    /** Returns the Java integer type that is as wide as that number. */
    Class<?> bitsClass() {
        return switch (width()) {
            case Byte.BYTES -> byte.class;
            case Short.BYTES -> short.class;
            case Integer.BYTES -> int.class;
            default -> long.class;
        };
    }

    /** Tells whether the operation works on each number separately, as a vector instruction does. */
    boolean isLanewise() {
        return op != Op.REPLACE && op != Op.NO_OP && (type.isScalar() || op == Op.SUM);
    }
}
