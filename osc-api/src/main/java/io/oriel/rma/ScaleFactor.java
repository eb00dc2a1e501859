package io.oriel.rma;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.kernel.Scaling;
import java.lang.ref.Reference;

/** Converts the factor of a scaled accumulate to an element of the target's type. */
final class ScaleFactor {
    private ScaleFactor() {}

    static void store(Object factor, PredefinedType type, long address) {
        Scaling.of(type);
        if (factor instanceof Number number) {
            storeNumber(number, type, address);
            return;
        }
        PredefinedType javaType = PredefinedType.ofBuffer(factor);
        if (javaType != null && !ImplicitDatatype.represents(javaType, type)) {
            throw new OrielException(ErrorClass.TYPE, "the factor holds " + javaType + ", but the target " + type);
        }
        long from = Buffers.address(factor, 0, type.trueExtent(), false);
        try {
            Copy.bytes(from == Buffers.UNPINNED ? factor : null, from, null, address, type.trueExtent());
        } finally {
            Reference.reachabilityFence(factor);
        }
    }

    /** For a complex type, the number is the real part. */
    private static void storeNumber(Number number, PredefinedType type, long address) {
        // The room has 16 bytes, which hold an element of any type.
        UnsafeMemory.putLong(address, 0);
        UnsafeMemory.putLong(address + Long.BYTES, 0);
        switch (type) {
            case FLOAT, FLOAT_COMPLEX -> UnsafeMemory.putInt(address, Float.floatToRawIntBits(number.floatValue()));
            case DOUBLE, DOUBLE_COMPLEX ->
                UnsafeMemory.putLong(address, Double.doubleToRawLongBits(number.doubleValue()));
            default -> {
                if ((double) number.longValue() != number.doubleValue()) {
                    throw new OrielException(
                            ErrorClass.ARG, "the factor " + number + " is no integer, but the target holds " + type);
                }
                UnsafeMemory.putBits(address, type.trueExtent(), number.longValue());
            }
        }
    }
}
