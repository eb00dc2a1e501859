package io.oriel.accumulate;

/**
 * How a window makes the updates of one element exclude each other. The mechanisms do not exclude one another, so all
 * ranks choose the same mode when they create the window.
 *
 * @param integerAtomics the mechanism for aligned 32- and 64-bit integers
 * @param emulatesAtOrigin who updates any other element that the origin cannot map. If true, the origin takes the
 *     target's accumulate lock, gets, combines and puts. If false, the target applies an active message
 */
public record AtomicityMode(IntegerAtomics integerAtomics, boolean emulatesAtOrigin) {
    /** Which atomic instructions update aligned integers. */
    public enum IntegerAtomics {
        /** A rank that can map the memory uses the CPU's atomics. Any other rank sends an active message. */
        MESSAGE,
        /** The same, except that remote ranks may also use the network's atomics, which the target's CPU executes. */
        CPU,
        /** Every rank uses the NIC's atomics, including the target itself. */
        NIC
    }

    /**
     * Tells whether a bulk accumulate of integers must use one atomic for each element instead of the accumulate lock.
     * A network's atomics ignore that lock. And if origins hold it across round trips, a message handler must not wait
     * for it.
     */
    public boolean integersAreLockFree() {
        return integerAtomics != IntegerAtomics.MESSAGE || emulatesAtOrigin;
    }
}
