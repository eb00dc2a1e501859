package io.oriel.transport;

/**
 * A transport's report of its abilities, from which the layers above choose their protocols.
 *
 * @param description the library, provider and device that the process got, for people to read
 * @param offloadsRma whether a device carries out reads and writes, so that they need no work by the target process
 * @param registersLocalMemory whether the local buffer of a read or write has to be registered
 * @param rmaThreshold the size from which a contiguous transfer is better done by one read or write than by messages
 * @param maxMessageBytes the largest message that this process may send, which is the same for all its peers
 * @param hasFurtherWorkers whether a process may open workers besides its primary one
 */
public record Capabilities(
        String description,
        boolean offloadsRma,
        boolean registersLocalMemory,
        long rmaThreshold,
        int maxMessageBytes,
        AtomicCapabilities atomics,
        boolean hasFurtherWorkers) {

    /** Returns the size up to which this process fills a message. A device moves longer data without a copy, by RMA. */
    public int preferredMessageBytes() {
        return offloadsRma ? Transport.STANDARD_MESSAGE_BYTES : maxMessageBytes;
    }

    /** Tells whether a device carries out atomics. Some software has atomics that are not the CPU's either. */
    public boolean offloadsAtomics() {
        return offloadsRma
                && !atomics.byCpu()
                && atomics.maxWords(AtomicCapabilities.Operation.COMPARE_AND_SWAP, Long.BYTES) > 0;
    }

    /** Returns the description, and who carries out RMA and atomics. */
    @Override
    public String toString() {
        return "%s; RMA by %s, atomics by %s"
                .formatted(
                        description,
                        offloadsRma ? "the device" : "software",
                        offloadsAtomics() ? "the device" : "software");
    }
}
