package io.oriel.growth;

import io.oriel.progress.MessageHandler;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;

/**
 * One rank's transport in a {@link SimulatedNetwork}. It stands either for the fabric, which carries only messages, or
 * for the shared-memory transport of a node with one rank, which maps only that rank's own memory.
 */
final class SimulatedTransport implements Transport, Worker {
    // The remote keys are as long as those of the transports sm and ofi.
    private static final int NODE_KEY_BYTES = 32;
    private static final int FABRIC_KEY_BYTES = 16;

    /** A rank that polls this often, and neither sends nor receives, is waiting. */
    private static final int POLLS_OF_A_WAIT = 4;

    private final SimulatedNetwork network;
    private final int self;
    private final boolean fabric;
    private int idlePolls;
    private long exposedBytes;

    SimulatedTransport(SimulatedNetwork network, int self, boolean fabric) {
        this.network = network;
        this.self = self;
        this.fabric = fabric;
    }

    long exposedBytes() {
        return exposedBytes;
    }

    @Override
    public Capabilities capabilities() {
        return new Capabilities(
                "simulated",
                false,
                false,
                Long.MAX_VALUE,
                Transport.STANDARD_MESSAGE_BYTES,
                AtomicCapabilities.NONE,
                false);
    }

    @Override
    public Worker worker(int index) {
        return this;
    }

    @Override
    public byte[] address() {
        return new byte[0];
    }

    @Override
    public Endpoint connect(int worldRank, byte[] address) {
        return new Endpoint() {
            @Override
            public boolean trySend(long from, int length) {
                byte[] message =
                        MemorySegment.ofAddress(from).reinterpret(length).toArray(ValueLayout.JAVA_BYTE);
                // Probes are sent when a wait is long by the wall clock, which means nothing in a simulation.
                if (message[0] != MessageHandler.PROBE_TAG) {
                    idlePolls = 0;
                    network.send(self, worldRank, message);
                }
                return true;
            }

            @Override
            public void wakePeer() {}

            @Override
            public RemoteMemory unpackKey(byte[] key) {
                return new Memory(fabric ? 0 : ByteBuffer.wrap(key).getLong());
            }

            @Override
            public State state() {
                return State.RUNNING;
            }
        };
    }

    @Override
    public MemoryRegion register(long address, long bytes, Access access) {
        exposedBytes += bytes;
        return new MemoryRegion() {
            @Override
            public byte[] remoteKey() {
                return ByteBuffer.allocate(fabric ? FABRIC_KEY_BYTES : NODE_KEY_BYTES)
                        .putLong(address)
                        .array();
            }

            @Override
            public void close() {
                exposedBytes -= bytes;
            }
        };
    }

    @Override
    public int progress(Receiver receiver) {
        if (!fabric || ++idlePolls < POLLS_OF_A_WAIT) {
            return 0;
        }
        idlePolls = 0;
        return network.deliver(self, receiver);
    }

    @Override
    public void awaitEvents(long nanos) {
        throw new UnsupportedOperationException("a simulated rank has no progress thread");
    }

    @Override
    public void signal() {}

    @Override
    public void announceFinalize() {}

    @Override
    public void close() {}

    private record Memory(long mappedAddress) implements RemoteMemory {
        @Override
        public boolean allowsRma() {
            return false;
        }

        @Override
        public boolean tryWrite(MemoryRegion local, long from, long offset, long bytes, Completion completion) {
            return false;
        }

        @Override
        public boolean tryRead(MemoryRegion local, long to, long offset, long bytes, Completion completion) {
            return false;
        }
    }
}
