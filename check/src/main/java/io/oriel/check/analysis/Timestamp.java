package io.oriel.check.analysis;

/**
 * One rank's vector clock at one moment.
 *
 * @param known the latest tick of each other rank that happened before that moment. Nobody changes the array
 */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared.
record Timestamp(long[] known, int rank, long tick) {
    boolean isAfter(Timestamp other) {
        return (other.rank == rank ? tick : known[other.rank]) >= other.tick;
    }
}
