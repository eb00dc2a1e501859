package io.oriel.stats;

/**
 * The kinds of RMA operation. One with a request has the same kind as one without. The names of the constants appear in
 * meter tags, so they must not change.
 */
public enum RmaOp {
    PUT,
    GET,
    ACCUMULATE,
    /** Any accumulate that fetches, which includes a fetch-and-op. */
    GET_ACCUMULATE,
    COMPARE_AND_SWAP
}
