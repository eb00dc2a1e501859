package io.oriel.ops.kernel;

import io.oriel.codegen.ClassSpecializer;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.atomic.AtomicBoolean;
import jdk.incubator.vector.VectorShape;
import org.jspecify.annotations.Nullable;

/**
 * The vector loops for one pair of type and operation. Only {@link #of} and {@link #description} load the Vector API,
 * which takes tens of milliseconds.
 */
abstract class VectorKernel {
    private static final boolean MODULE_MISSING =
            ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty();
    private static final AtomicBoolean WARNED = new AtomicBoolean();
    private static final @Nullable String UNAVAILABLE_REASON = findUnavailableReason();

    static final boolean AVAILABLE = UNAVAILABLE_REASON == null;

    static VectorKernel of(TypeAndOp key) {
        return ClassSpecializer.instantiate(
                MethodHandles.lookup(), VectorKernelTemplate.class, VectorKernel.class, key);
    }

    static String description() {
        return AVAILABLE
                ? VectorShape.preferredShape().vectorBitSize() + "-bit vectors"
                : "scalar, because " + UNAVAILABLE_REASON;
    }

    /** Logs one warning for the process if the vector module is missing. A kernel calls this when that costs time. */
    static void warnIfModuleIsMissing() {
        if (MODULE_MISSING && !WARNED.get() && !WARNED.getAndSet(true)) {
            System.getLogger("io.oriel")
                    .log(
                            System.Logger.Level.WARNING,
                            "large accumulates and reductions are several times slower than they could be: start java with --add-modules jdk.incubator.vector");
        }
    }

    private static @Nullable String findUnavailableReason() {
        if (MODULE_MISSING) {
            return "the JVM was started without --add-modules jdk.incubator.vector";
        }
        // Only the optimising compiler turns the Vector API into vector instructions. Without it, scalars are faster.
        String mode = System.getProperty("java.vm.info", "");
        if (mode.contains("interpreted mode") || mode.contains("emulated-client")) {
            return "the JVM's optimising compiler is off (-Xint or -XX:TieredStopAtLevel)";
        }
        return null;
    }

    /** Returns the size of one vector, which is a power of two. */
    abstract int vectorBytes();

    /** Does {@code to = to OP from} on a whole number of vectors. */
    abstract void apply(long from, long to, long bytes);

    /** Does the same with operands that start at an index of an array of the vectors' element type. */
    abstract void applyArray(Object array, int index, long to, long bytes);

    /** Multiplies a whole number of vectors in place by one number, which is given as its sign-extended bits. */
    abstract void scale(long factor, long address, long bytes);
}
