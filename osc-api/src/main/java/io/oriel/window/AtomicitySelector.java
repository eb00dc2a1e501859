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

/** Chooses a window's {@link AtomicityMode}. All ranks have the same input, so they make the same choice or all throw. */
final class AtomicitySelector {
    private AtomicitySelector() {}

    /** Returns the best kind of integer atomics that a transport offers. Without compare-and-swap it offers none. */
    static IntegerAtomics bestOf(AtomicCapabilities atomics) {
        boolean usable = atomics.maxWords(AtomicCapabilities.Operation.COMPARE_AND_SWAP, Integer.BYTES) > 0
                && atomics.maxWords(AtomicCapabilities.Operation.COMPARE_AND_SWAP, Long.BYTES) > 0;
        return !usable ? IntegerAtomics.MESSAGE : atomics.byCpu() ? IntegerAtomics.CPU : IntegerAtomics.NIC;
    }

    /** @param network the network's abilities, or null if the window does not use the network */
    static AtomicityMode select(CreationArguments[] all, @Nullable Capabilities network) {
        CreationArguments first = all[0];
        // Only the target can check an address in a dynamic window, and a network's atomics would bypass that check.
        if (first.flavor() == Flavor.DYNAMIC || network == null || first.wantedAtomics() == IntegerAtomics.MESSAGE) {
            return new AtomicityMode(IntegerAtomics.MESSAGE, first.emulatesAtOrigin());
        }
        return new AtomicityMode(forNetwork(all, network), first.emulatesAtOrigin());
    }

    private static IntegerAtomics forNetwork(CreationArguments[] all, Capabilities network) {
        IntegerAtomics best = all[0].networkAtomics();
        for (int rank = 1; rank < all.length; rank++) {
            if (all[rank].networkAtomics() != best) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        ("the fabric's atomics are of kind %s on rank 0, but %s on rank %d, which would lose updates:"
                                        + " give all ranks the same UCX_ATOMIC_MODE and FI_PROVIDER")
                                .formatted(best, all[rank].networkAtomics(), rank));
            }
        }
        // Atomics that software emulates are no faster than messages, and would make runs go word by word.
        IntegerAtomics chosen = Objects.requireNonNullElse(
                all[0].wantedAtomics(),
                best == IntegerAtomics.NIC && network.offloadsAtomics() ? best : IntegerAtomics.MESSAGE);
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
