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
            case "short" -> OpModel.cells().forEach(cell -> check(cell, 255));
            case "long" -> {
                OpModel.cells().forEach(cell -> check(cell, 1001));
                System.out.println(Kernels.description() + " in " + Kernels.class.getModule());
            }
            case "compiled" -> OpModel.cells().filter(TypeAndOp::isLanewise).forEach(KernelPrograms::checkCompiled);
            case "describe" -> System.out.println(Kernels.description());
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println("passed");
    }

    private static void check(TypeAndOp cell, int bytes) {
        int count = bytes / cell.type().span();
        RandomBlocks.contiguous(cell, count).check(RANDOM);
        if (cell.op() == Op.PROD) {
            new RandomBlocks(cell, 0, cell.type().span(), 1, count).check(scaling(cell.type()), RANDOM);
        }
    }

    private static BlockAction scaling(PredefinedType type) {
        return (factor, _, to, _, _, count) -> Scaling.of(type).apply(factor, to, count);
    }

    /** Vector instructions run only in compiled code, which shows itself by no longer allocating. */
    private static void checkCompiled(TypeAndOp cell) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Kernel kernel = Kernels.of(cell.type(), cell.op());
        try (Arena arena = Arena.ofConfined()) {
            long from = arena.allocate(BYTES, 64).address();
            long to = arena.allocate(BYTES, 64).address();
            for (int calls = 0; ; calls++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                kernel.apply(from, 0, to, 0, BYTES, 1);
                if (cell.op() == Op.PROD) {
                    Scaling.of(cell.type()).apply(from, to, BYTES / cell.type().span());
                }
                if (threads.getCurrentThreadAllocatedBytes() == before) {
                    break;
                }
                if (calls == 20_000) {
                    throw new AssertionError(cell + " still allocates");
                }
            }
        }
        for (int i = 0; i < 4; i++) {
            check(cell, BYTES + 17 * i);
        }
    }
}
