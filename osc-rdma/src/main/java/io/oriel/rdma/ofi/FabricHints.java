package io.oriel.rdma.ofi;

import org.jspecify.annotations.Nullable;

/**
 * The hints that the transport passes to libfabric. Tests narrow them, so that a software provider takes the code paths
 * of hardware.
 *
 * @param provider the provider's exact name, or null for libfabric's first choice
 * @param offeredModes the registration modes that the provider may demand
 * @param imposedModes the registration modes that the transport follows even if the provider does not demand them
 * @param fragmentBytes the most bytes that one read or write carries, if the provider allows as many
 * @param likeDevice whether the transport reports that a device carries out its reads and writes, even if none does
 */
record FabricHints(
        @Nullable String provider, int offeredModes, int imposedModes, long fragmentBytes, boolean likeDevice) {
    /** Fragments are limited, because some providers count bytes in an {@code int}, whatever limit they report. */
    static final FabricHints DEFAULT = new FabricHints(
            null,
            FabricAbi.FI_MR_LOCAL
                    | FabricAbi.FI_MR_VIRT_ADDR
                    | FabricAbi.FI_MR_ALLOCATED
                    | FabricAbi.FI_MR_PROV_KEY
                    | FabricAbi.FI_MR_ENDPOINT,
            0,
            1 << 30,
            false);
}
