package io.oriel.stats;

/** What an operation does. A request form counts as its plain operation. */
public enum RmaOp {
    PUT,
    GET,
    ACCUMULATE,
    /** Any accumulate that fetches, so also a fetch-and-op. */
    GET_ACCUMULATE,
    COMPARE_AND_SWAP
}
