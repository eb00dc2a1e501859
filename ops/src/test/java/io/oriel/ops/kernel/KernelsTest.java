package io.oriel.ops.kernel;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KernelsTest {
    @ParameterizedTest
    @EnumSource
    void hasOneKernelForEachValidPairAndAnErrorForTheRest(PredefinedType type) {
        for (Op op : Op.values()) {
            if (OpModel.typesOf(op).contains(type)) {
                assertSame(Kernels.of(type, op), Kernels.of(type, op));
            } else {
                String taken = OpModel.typesOf(op).toString().replaceAll("[\\[\\]]", "");
                assertRefused(
                        ErrorClass.OP,
                        op + " is not defined on " + type + ": it takes " + taken,
                        () -> Kernels.of(type, op));
            }
        }
        assertRefused(ErrorClass.OP, type + " is null", () -> Kernels.of(type, null));
    }

    @ParameterizedTest
    @EnumSource
    void compareAndSwapTakesIntegersBooleansAndBytes(PredefinedType type) {
        if (type == PredefinedType.BOOLEAN || OpModel.typesOf(Op.BAND).contains(type)) {
            assertDoesNotThrow(() -> Kernels.checkCompareAndSwap(type));
        } else {
            assertRefused(ErrorClass.TYPE, "not defined on " + type, () -> Kernels.checkCompareAndSwap(type));
        }
    }

    @ParameterizedTest
    @EnumSource
    void scalingTakesNumbers(PredefinedType type) {
        if (OpModel.typesOf(Op.PROD).contains(type)) {
            assertSame(Scaling.of(type), Scaling.of(type));
        } else {
            assertRefused(ErrorClass.OP, "scaled accumulate is not defined on " + type, () -> Scaling.of(type));
        }
    }

    private static void assertRefused(ErrorClass errorClass, String words, Executable call) {
        OrielException refusal = assertThrows(OrielException.class, call);
        assertEquals(errorClass, refusal.errorClass());
        assertTrue(refusal.reason().contains(words), refusal.reason());
    }
}
