package io.oriel.rdma;

import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.WorkerId;
import java.lang.System.Logger.Level;

/**
 * The header of each message on a network. It authenticates the sender, because any process can send to a network
 * address.
 *
 * <pre>
 *  0                8          12         16
 * | the job's secret | sender   | sequence | message ...
 * </pre>
 *
 * <p>A transport whose fabric may reorder messages uses the sequence number to restore their order.
 */
public final class MessageHeader {
    public static final int BYTES = 16;

    /** Takes the place of a sender if the message is not from this job. */
    public static final int UNAUTHENTICATED = -1;

    private static final int SENDER = 8;
    private static final int SEQUENCE = 12;

    private final Parameters parameters;
    private final int self;
    private boolean warned;

    public MessageHeader(Parameters parameters, int workerIndex) {
        self = WorkerId.of(parameters.worldRank(), workerIndex);
        this.parameters = parameters;
    }

    /** Writes the header for a message from this worker. Any thread may call it. */
    public void write(long address, int sequence, boolean fin) {
        UnsafeMemory.putLong(address, parameters.secret());
        UnsafeMemory.putInt(address + SENDER, self);
        UnsafeMemory.putInt(address + SEQUENCE, sequence << 1 | (fin ? 1 : 0));
    }

    /**
     * Returns the {@link WorkerId} that sent a message, or {@link #UNAUTHENTICATED} if the message must be dropped, which is
     * logged once. One thread calls it at a time.
     *
     * @param length the length of header and message together
     */
    public int sender(long address, long length) {
        if (length >= BYTES
                && length <= BYTES + Transport.MAX_MESSAGE_BYTES
                && UnsafeMemory.getLong(address) == parameters.secret()) {
            int sender = UnsafeMemory.getInt(address + SENDER);
            if (sender >= 0 && WorkerId.worldRank(sender) < parameters.worldSize()) {
                return sender;
            }
        }
        if (!warned) {
            warned = true;
            System.getLogger("io.oriel")
                    .log(
                            Level.WARNING,
                            "rank " + parameters.worldRank() + " dropped a message that is not from its job,"
                                    + " and will drop any more in silence");
        }
        return UNAUTHENTICATED;
    }

    /** Tells whether a header has a given sequence number. The numbers wrap around after 31 bits. */
    public static boolean hasSequence(long address, int sequence) {
        return (UnsafeMemory.getInt(address + SEQUENCE) & ~1) == sequence << 1;
    }

    /** Tells whether a header belongs to a FIN, which is the empty message that a sender sends last. */
    public static boolean isFin(long address) {
        return (UnsafeMemory.getInt(address + SEQUENCE) & 1) != 0;
    }
}
