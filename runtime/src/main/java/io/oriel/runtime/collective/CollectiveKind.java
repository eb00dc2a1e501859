package io.oriel.runtime.collective;

/**
 * The kinds of collective. Each message carries its kind, so that a receiver notices ranks that are in different calls.
 */
enum CollectiveKind {
    BARRIER("barrier"),
    BROADCAST("broadcast"),
    GATHER("gather"),
    SCATTER("scatter"),
    ALL_GATHER("allGather"),
    ALL_TO_ALL("allToAll"),
    REDUCE("reduce"),
    ALL_REDUCE("allReduce"),
    REDUCE_SCATTER("reduceScatter"),
    SCAN("scan"),
    EXCLUSIVE_SCAN("exclusiveScan"),
    NEIGHBOUR_ALL_GATHER("neighborAllGather"),
    NEIGHBOUR_ALL_TO_ALL("neighborAllToAll"),
    CREATION("the creation of a communicator or window");

    final String displayName;

    CollectiveKind(String displayName) {
        this.displayName = displayName;
    }

    /** Tells whether the call has a receive count besides its send count, which a reduction has not. */
    boolean onlyMovesData() {
        return this == BROADCAST
                || this == GATHER
                || this == SCATTER
                || this == ALL_GATHER
                || this == ALL_TO_ALL
                || this == NEIGHBOUR_ALL_GATHER
                || this == NEIGHBOUR_ALL_TO_ALL;
    }

    byte id() {
        return (byte) ordinal();
    }

    static String displayNameOf(byte collectiveId) {
        for (CollectiveKind kind : values()) {
            if (kind.id() == collectiveId) {
                return kind.displayName;
            }
        }
        return "an unknown call";
    }
}
