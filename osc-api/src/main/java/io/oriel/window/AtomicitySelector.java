package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.AtomicityMode.IntegerAtomics;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Chooses a window's {@link AtomicityMode}. Each rank does so by itself, and the {@link CreationSummary} checks that all agree. */
final class AtomicitySelector {
    private AtomicitySelector() {}

    /** Returns the best kind of integer atomics that a transport offers. Without compare-and-swap it offers none. */
    private static IntegerAtomics bestOf(AtomicCapabilities atomics) {
        boolean usable = atomics.maxWords(AtomicCapabilities.Operation.COMPARE_AND_SWAP, Integer.BYTES) > 0
                && atomics.maxWords(AtomicCapabilities.Operation.COMPARE_AND_SWAP, Long.BYTES) > 0;
        return !usable ? IntegerAtomics.MESSAGE : atomics.byCpu() ? IntegerAtomics.CPU : IntegerAtomics.NIC;
    }

    /**
     * Returns the best kind of integer atomics that a window may use.
     *
     * @param network the network's abilities, or null if the window does not use the network
     */
    static IntegerAtomics offered(Flavor flavor, @Nullable IntegerAtomics wanted, @Nullable Capabilities network) {
        return network == null || needsMessages(flavor, wanted) ? IntegerAtomics.MESSAGE : bestOf(network.atomics());
    }

    static IntegerAtomics select(Flavor flavor, @Nullable IntegerAtomics wanted, @Nullable Capabilities network) {
        return network == null || needsMessages(flavor, wanted) ? IntegerAtomics.MESSAGE : forNetwork(wanted, network);
    }

    /** Only the target can check an address in a dynamic window, and a network's atomics would bypass that check. */
    private static boolean needsMessages(Flavor flavor, @Nullable IntegerAtomics wanted) {
        return flavor == Flavor.DYNAMIC || wanted == IntegerAtomics.MESSAGE;
    }

    private static IntegerAtomics forNetwork(@Nullable IntegerAtomics wanted, Capabilities network) {
        IntegerAtomics best = bestOf(network.atomics());
        // Atomics that software emulates are no faster than messages, and would make runs go word by word.
        IntegerAtomics chosen = Objects.requireNonNullElse(
                wanted, best == IntegerAtomics.NIC && network.offloadsAtomics() ? best : IntegerAtomics.MESSAGE);
        if (chosen != IntegerAtomics.MESSAGE && chosen != best && best != IntegerAtomics.CPU) {
            throw new OrielException(
                    ErrorClass.INFO_VALUE,
                    "info key %s asks for %s, but the fabric's atomics are %s"
                            .formatted(
                                    WindowInfo.INTEGER_ATOMICS,
                                    chosen,
                                    best == IntegerAtomics.NIC ? "not the CPU's" : "missing"));
        }
        return chosen;
    }
}
