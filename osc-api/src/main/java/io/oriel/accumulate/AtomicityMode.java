package io.oriel.accumulate;

/**
 * How a window keeps the updates of one element apart. Its ranks choose together, at creation, since the mechanisms do
 * not exclude each other.
 *
 * @param integerAtomics for aligned 32- and 64-bit integers
 * @param emulatesAtOrigin for all other elements that a rank cannot map: whether it locks, gets, combines and puts them itself,
 *     rather than have the target do it
 */
public record AtomicityMode(IntegerAtomics integerAtomics, boolean emulatesAtOrigin) {
    /** Whose atomics update integers. */
    public enum IntegerAtomics {
        /** The CPU's, for whoever can map the memory; the others send messages. */
        MESSAGE,
        /** The same, and the fabric's from afar, which are the CPU's too. */
        CPU,
        /** The fabric's, for every rank, the target included. */
        NIC
    }

    /** Tells whether runs of integers go word by word: a lock does not stop a fabric, and a server must not wait for one. */
    public boolean integersAreLockFree() {
        return integerAtomics != IntegerAtomics.MESSAGE || emulatesAtOrigin;
    }
}
