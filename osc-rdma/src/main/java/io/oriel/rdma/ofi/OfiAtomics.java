package io.oriel.rdma.ofi;

import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ofi.FabricAbi.FiAtomicAttr;
import io.oriel.rdma.ofi.FabricAbi.FiOpsDomain;
import io.oriel.rdma.ofi.FabricAbi.FidDomain;
import io.oriel.transport.AtomicCapabilities;

/**
 * The atomics that the provider supports. Each is queried separately, because some providers claim the capability and
 * support none.
 */
final class OfiAtomics implements AtomicCapabilities {
    /** Operands and results share one entry's buffer. The shm provider of libfabric 1.17 crashes at twice this size. */
    static final int MAX_BYTES = 2048;

    private final int[] narrow = new int[Operation.values().length];
    private final int[] wide = new int[narrow.length];
    private final boolean byCpu;
    private final boolean ordered;

    private OfiAtomics(FabricInfo fabricInfo, OfiResources resources) {
        long answer = resources.allocate(FabricAbi.MAX_STRUCT_BYTES);
        for (Operation operation : Operation.values()) {
            narrow[operation.ordinal()] = ask(resources.domain(), operation, Integer.BYTES, answer);
            wide[operation.ordinal()] = ask(resources.domain(), operation, Long.BYTES, answer);
        }
        byCpu = fabricInfo.traits().atomicsByCpu();
        ordered = fabricInfo.ordersAtomics(MAX_BYTES);
    }

    static AtomicCapabilities of(FabricInfo fabricInfo, OfiResources resources) {
        // The opx provider claims atomics, but has no function to ask about them.
        return fabricInfo.claimsAtomics()
                        && fabricInfo.traits().hasSafeAtomics()
                        && Libfabric.hasMethod(resources.domain(), FidDomain.OPS, FiOpsDomain.QUERY_ATOMIC)
                ? new OfiAtomics(fabricInfo, resources)
                : NONE;
    }

    static int op(Operation operation) {
        return switch (operation) {
            case READ -> FabricAbi.FI_ATOMIC_READ;
            case SWAP -> FabricAbi.FI_ATOMIC_WRITE;
            case ADD -> FabricAbi.FI_SUM;
            case AND -> FabricAbi.FI_BAND;
            case OR -> FabricAbi.FI_BOR;
            case XOR -> FabricAbi.FI_BXOR;
            case MIN, UNSIGNED_MIN -> FabricAbi.FI_MIN;
            case MAX, UNSIGNED_MAX -> FabricAbi.FI_MAX;
            case COMPARE_AND_SWAP -> FabricAbi.FI_CSWAP;
        };
    }

    /**
     * Returns libfabric's datatype. It is unsigned wherever the sign makes no difference, because C defines overflow
     * only for unsigned types.
     */
    static int datatype(Operation operation, int width) {
        if (operation == Operation.MIN || operation == Operation.MAX) {
            return width == Long.BYTES ? FabricAbi.FI_INT64 : FabricAbi.FI_INT32;
        }
        return width == Long.BYTES ? FabricAbi.FI_UINT64 : FabricAbi.FI_UINT32;
    }

    @Override
    public int maxWords(Operation operation, int width) {
        return switch (width) {
            case Integer.BYTES -> narrow[operation.ordinal()];
            case Long.BYTES -> wide[operation.ordinal()];
            default -> 0;
        };
    }

    @Override
    public boolean byCpu() {
        return byCpu;
    }

    @Override
    public boolean ordered() {
        return ordered;
    }

    private static int ask(long domain, Operation operation, int width, long answer) {
        return switch (operation) {
            case COMPARE_AND_SWAP -> Math.min(1, ask(domain, operation, width, FabricAbi.FI_COMPARE_ATOMIC, answer));
            case READ -> ask(domain, operation, width, FabricAbi.FI_FETCH_ATOMIC, answer);
            default ->
                Math.min(
                        ask(domain, operation, width, FabricAbi.FI_FETCH_ATOMIC, answer),
                        ask(domain, operation, width, 0, answer));
        };
    }

    private static int ask(long domain, Operation operation, int width, long form, long answer) {
        var query = Libfabric.method(domain, FidDomain.OPS, FiOpsDomain.QUERY_ATOMIC);
        if ((int) NativeCalls.call(query, domain, datatype(operation, width), op(operation), answer, form, 0) != 0) {
            return 0;
        }
        long count = UnsafeMemory.getLong(answer + FiAtomicAttr.COUNT);
        return count < 0 ? MAX_BYTES / width : (int) Math.min(count, MAX_BYTES / width);
    }
}
