package io.oriel.rdma.ofi;

import org.jspecify.annotations.Nullable;

/**
 * What the backend asks of libfabric. Tests narrow it, so that a software provider takes the paths of hardware.
 *
 * @param provider its exact name, or null for libfabric's first choice
 * @param offeredModes the registration modes that the provider may demand
 * @param imposedModes those that the backend follows even if the provider does not demand them
 * @param fragmentBytes the most that one read or write carries, if the provider allows as much
 */
record FabricHints(@Nullable String provider, int offeredModes, int imposedModes, long fragmentBytes) {
    /** Providers count bytes in an {@code int} here and there, whatever limit they report. */
    static final FabricHints DEFAULT = new FabricHints(
            null,
            FabricAbi.FI_MR_LOCAL
                    | FabricAbi.FI_MR_VIRT_ADDR
                    | FabricAbi.FI_MR_ALLOCATED
                    | FabricAbi.FI_MR_PROV_KEY
                    | FabricAbi.FI_MR_ENDPOINT,
            0,
            1 << 30);
}
