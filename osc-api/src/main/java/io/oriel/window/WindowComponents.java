package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.epoch.EpochState;
import io.oriel.peer.PeerTable;
import io.oriel.rma.DynamicWindow;
import io.oriel.rma.Notifications;
import io.oriel.rma.RmaDispatcher;
import org.jspecify.annotations.Nullable;

/**
 * The objects that make up one rank's part of a window.
 *
 * @param base the address of this rank's own memory, or 0 in a dynamic window
 * @param firstRankWithMemory the lowest rank whose size is not 0, or rank 0 if there is none
 * @param dynamic null unless the window is dynamic
 */
public record WindowComponents(
        Flavor flavor,
        WindowSpec spec,
        long base,
        int firstRankWithMemory,
        PeerTable peers,
        EpochState epochs,

        RmaDispatcher dispatcher,
        Notifications notifications,
        WindowInfo info,
        @Nullable DynamicWindow dynamic,
        WindowFreeProtocol.Barrier barrier) {}
