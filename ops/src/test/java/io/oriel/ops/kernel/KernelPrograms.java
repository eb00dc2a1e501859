package io.oriel.ops.kernel;

import com.sun.management.ThreadMXBean;
import io.oriel.datatype.layout.BlockAction;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.ops.Op;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.util.SplittableRandom;

/** The programs that {@link JvmTest} runs. A wrong result ends them with an exception. */
final class KernelPrograms {
    private static final SplittableRandom RANDOM = new SplittableRandom(3);
    private static final int BYTES = 2048;

    private KernelPrograms() {}

    public static void main(String[] args) {
        switch (args[0]) {
            case "short" -> OpModel.cells().forEach(key -> check(key, 255));
            case "long" -> {
                OpModel.cells().forEach(key -> check(key, 1001));
                System.out.println(Kernels.description() + " in " + Kernels.class.getModule());
            }
            case "compiled" -> OpModel.cells().filter(TypeAndOp::isLanewise).forEach(KernelPrograms::checkCompiled);
            case "describe" -> System.out.println(Kernels.description());
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println("passed");
    }

    private static void check(TypeAndOp key, int bytes) {
        int count = bytes / key.type().trueExtent();
        RandomBlocks.contiguous(key, count).check(RANDOM);
        if (key.op() == Op.PROD) {
            new RandomBlocks(key, 0, key.type().trueExtent(), 1, count).check(scaling(key.type()), RANDOM);
        }
    }

    private static BlockAction scaling(PredefinedType type) {
        return (factor, _, to, _, _, count) -> Scaling.of(type).apply(factor, to, count);
    }

    /** Vector instructions run only in compiled code. A kernel has been compiled once it no longer allocates. */
    private static void checkCompiled(TypeAndOp key) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Kernel kernel = Kernels.of(key.type(), key.op());
        try (Arena arena = Arena.ofConfined()) {
            long from = arena.allocate(BYTES, 64).address();
            long to = arena.allocate(BYTES, 64).address();
            for (int calls = 0; ; calls++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                kernel.apply(from, 0, to, 0, BYTES, 1);
                if (key.op() == Op.PROD) {
                    Scaling.of(key.type()).apply(from, to, BYTES / key.type().trueExtent());
                }
                if (threads.getCurrentThreadAllocatedBytes() == before) {
                    break;
                }
                if (calls == 20_000) {
                    throw new AssertionError(key + " still allocates");
                }
            }
        }
        for (int i = 0; i < 4; i++) {
            check(key, BYTES + 17 * i);
        }
    }
}
