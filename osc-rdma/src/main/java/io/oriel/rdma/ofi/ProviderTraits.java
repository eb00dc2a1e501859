package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.transport.Transport;
import java.util.Set;

/**
 * What Oriel has to know of a provider that its {@code fi_info} does not say.
 *
 * @param name the provider's name, which has the core provider first and any utility provider after a semicolon
 */
record ProviderTraits(String name) {
    static final String RXM_OVER_TCP = "tcp;ofi_rxm";

    private static final String VERBS = "verbs;ofi_rxm";

    /** Tells whether a device carries out reads and writes. The other providers need the target to drive progress. */
    boolean offloadsRma() {
        return Set.of(VERBS, "efa", "cxi", "gni").contains(name);
    }

    /**
     * Returns the size of the largest message. Only plain {@code tcp} exceeds the standard size, because ofi_rxm would split such a message, and a
     * device would have to pin larger buffers.
     */
    int maxMessageBytes() {
        return name.equals("tcp") ? Transport.MAX_MESSAGE_BYTES : Transport.STANDARD_MESSAGE_BYTES;
    }

    /** Tells whether the target's CPU carries out atomics. */
    boolean atomicsByCpu() {
        return Set.of("ofi_rxm", "ofi_rxd", "sockets", "shm", "efa")
                .contains(name.substring(name.lastIndexOf(';') + 1));
    }

    /**
     * Tells whether the provider's atomics are safe to use. On verbs, ofi_rxm frees an atomic's buffer when the reply comes, even if the completion of
     * the request is still to come. That completion then frees the buffer of a later message, and the message is lost.
     */
    boolean hasSafeAtomics() {
        return !name.equals(VERBS);
    }

    /** Tells whether closing an endpoint during a read is safe. It crashes {@code tcp;ofi_rxm} of libfabric 1.17, but not that of 2.6. */
    boolean closesSafelyDuringReads(int majorVersion) {
        return majorVersion >= 2 || !name.equals(RXM_OVER_TCP);
    }

    /** Tells whether the descriptor of a completion queue announces incoming work. On PSM it shows only what a poll found. */
    boolean announcesWork() {
        return !name.startsWith("psm");
    }

    /** Tells whether a process may open more than one endpoint. On psm3, reads and atomics on a second one go wrong. */
    boolean allowsFurtherWorkers() {
        return !name.startsWith("psm");
    }

    /** Tells whether all of a node's devices are on one network, so that its ranks can each take another unasked. */
    boolean hasOneNetwork() {
        return name.equals("efa") || name.equals("cxi");
    }

    /**
     * Tells whether a write completes when the target's device has acknowledged it, even with FI_DELIVERY_COMPLETE. The
     * data may not be in memory by then.
     */
    boolean completesWritesEarly() {
        return name.equals(VERBS);
    }

    /** Returns the class of a failed operation. Only a failure that may come from the connection blames the peer. */
    ErrorClass classOf(int error, int providerError) {
        return switch (error) {
            case FabricAbi.FI_ENOMEM -> ErrorClass.NO_MEM;
            case FabricAbi.FI_EACCES,
                    FabricAbi.FI_EFAULT,
                    FabricAbi.FI_EINVAL,
                    FabricAbi.FI_EMSGSIZE,
                    FabricAbi.FI_EKEYREJECTED,
                    FabricAbi.FI_ENOKEY -> ErrorClass.OTHER;
            // The verbs provider passes on an ibv_wc_status. These are its length, operation, protection and access
            // errors.
            case FabricAbi.FI_EIO ->
                name.equals(VERBS) && Set.of(1, 2, 4, 8, 9, 10).contains(providerError)
                        ? ErrorClass.OTHER
                        : ErrorClass.PROC_FAILED;
            default -> ErrorClass.PROC_FAILED;
        };
    }
}
