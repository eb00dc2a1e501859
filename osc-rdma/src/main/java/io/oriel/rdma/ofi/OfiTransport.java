package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.MessageHeader;
import io.oriel.rdma.SavedSignalHandlers;
import io.oriel.rdma.ofi.FabricAbi.FiCqErrEntry;
import io.oriel.rdma.ofi.FabricAbi.FiCqMsgEntry;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.Uninterruptible;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The libfabric transport of one process. One lock, the domain lock, covers every call of the library. It is never held
 * while a receiver or a completion callback runs, so those may start operations.
 */
final class OfiTransport implements Transport {
    private static final int ENTRIES_PER_POLL = 16;

    /** The time that closing waits for peers that accept no messages. */
    private static final long CLOSE_NANOS = 5_000_000_000L;

    /**
     * If nothing is in flight and the provider refuses a message for this long, it is trying to connect to a process
     * that has exited.
     */
    private static final long REFUSED_NANOS = 100_000_000;

    private static final long CLOSE_PAUSE_NANOS = 50_000;

    private final DomainLock lock = new DomainLock();
    private final List<OfiPeer> peers = new ArrayList<>();
    private final Libfabric library;
    private final FabricInfo info;
    private final OfiResources resources;
    private final AtomicCapabilities atomics;
    private final RxQueue rxQueue;
    private final TxQueue txQueue;
    private final CqWaiter waiter;
    private final long entries;

    /** The bytes with which every address of the job starts. */
    private final byte[] addressPrefix;

    private final byte[] address;
    private boolean closed;
    private volatile boolean finalized;

    private OfiTransport(Parameters parameters, Libfabric library, FabricInfo fabricInfo, OfiResources resources) {
        this.library = library;
        this.info = fabricInfo;
        this.resources = resources;
        MessageHeader header = new MessageHeader(parameters);
        atomics = OfiAtomics.of(fabricInfo, resources);

        rxQueue = new RxQueue(library, fabricInfo, resources, header, parameters.worldSize());
        txQueue = new TxQueue(library, fabricInfo, resources, header);
        entries = resources.allocate((long) ENTRIES_PER_POLL * FiCqMsgEntry.BYTES);
        addressPrefix = (fabricInfo.name() + " with address format " + fabricInfo.addressFormat() + "\n")
                .getBytes(StandardCharsets.UTF_8);
        byte[] name = resources.name();
        address = ByteBuffer.allocate(addressPrefix.length + name.length)
                .put(addressPrefix)
                .put(name)
                .array();
        rxQueue.post();
        waiter = new CqWaiter(resources, lock);
    }

    static OfiTransport open(Parameters parameters, FabricHints fabricHints) {
        ListenInterface listenInterface = ListenInterface.choose(parameters);
        Libfabric library = Libfabric.load(parameters.config());
        // Providers install signal handlers when they start.
        try (SavedSignalHandlers _ = SavedSignalHandlers.save()) {
            FabricInfo fabricInfo = FabricInfo.choose(library, fabricHints, parameters, listenInterface);
            OfiResources resources = null;
            try {
                resources = new OfiResources(library, fabricInfo, parameters.worldSize());
                return new OfiTransport(parameters, library, fabricInfo, resources);
            } catch (RuntimeException e) {
                if (resources != null) {
                    resources.close();
                }
                fabricInfo.close();
                throw e;
            }
        }
    }

    FabricInfo info() {
        return info;
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public boolean reaches(byte[] other) {
        return other.length > addressPrefix.length
                && Arrays.equals(other, 0, addressPrefix.length, addressPrefix, 0, addressPrefix.length);
    }

    @Override
    public Endpoint connect(int worldRank, byte[] other) {
        if (!reaches(other)) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "this rank uses provider %s, but rank %d uses %s: give all the same FI_PROVIDER and %s"
                            .formatted(firstLine(addressPrefix), worldRank, firstLine(other), ListenInterface.SETTING));
        }
        lock.lock();
        try {
            checkOpen();
            byte[] name = Arrays.copyOfRange(other, addressPrefix.length, other.length);
            OfiPeer peer = new OfiPeer(worldRank, resources.insert(name));

            peers.add(peer);
            return new OfiEndpoint(this, lock, txQueue, waiter, peer);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public MemoryRegion register(long start, long bytes, Access access) {
        var registration = new MemoryRegistrar.Registration();
        lock.lock();
        try {
            checkOpen();
            long base = resources.registrar().registerRemote(registration, start, bytes, access);
            return new OfiMemoryRegion(registration, OfiEndpoint.key(base, registration.key()));
        } finally {
            lock.unlock();
        }
    }

    @Override
    public AtomicCapabilities atomics() {
        return atomics;
    }

    @Override
    public int progress(Receiver receiver) {
        int work;
        lock.lockAfterWaiters();
        try {
            work = closed ? 0 : readCompletions();
        } finally {
            lock.unlock();
        }
        try {
            rxQueue.deliver(receiver);
            txQueue.runCompletions();
        } finally {
            if (work > 0 || rxQueue.hasIdle() || txQueue.hasUnfinished()) {
                replenish();
            }
        }
        return work + waiter.polled();
    }

    @Override
    public void awaitEvents(long nanos) {
        waiter.awaitEvents(nanos);
    }

    @Override
    public void signal() {
        waiter.signal();
    }

    @Override
    public void announceFinalize() {
        finalized = true;
    }

    @Override
    public void close() {
        lock.lock();
        try {
            if (!closed) {
                closed = true;
                try {
                    drain();
                } finally {
                    resources.close();
                    info.close();
                    waiter.close();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether the transport is closed. The caller holds the domain lock. */
    boolean isClosed() {
        return closed;
    }

    boolean isFinalized() {
        return finalized;
    }

    boolean hasClosed(int worldRank) {
        return rxQueue.hasClosed(worldRank);
    }

    private int readCompletions() {
        long count = resources.read(entries, ENTRIES_PER_POLL);
        if (count == -FabricAbi.FI_EAGAIN) {
            return 0;
        }
        if (count == -FabricAbi.FI_EAVAIL) {
            return readError();
        }
        library.check("fi_cq_read", count);
        for (long entry = entries; entry < entries + count * FiCqMsgEntry.BYTES; entry += FiCqMsgEntry.BYTES) {
            long context = UnsafeMemory.getLong(entry + FiCqMsgEntry.OP_CONTEXT);
            if (rxQueue.owns(context)) {
                rxQueue.received(context, UnsafeMemory.getLong(entry + FiCqMsgEntry.LEN));
            } else {
                txQueue.onCompletion(context, 0);
            }
        }
        return (int) count;
    }

    private int readError() {
        long failure = resources.readError();
        if (failure == 0) {
            return 0;
        }
        long context = UnsafeMemory.getLong(failure + FiCqErrEntry.OP_CONTEXT);
        if (rxQueue.owns(context)) {
            rxQueue.failed(context);
        } else {
            int error = UnsafeMemory.getInt(failure + FiCqErrEntry.ERR);
            txQueue.onCompletion(context, error == 0 ? FabricAbi.FI_ENODATA : error);
        }
        return 1;
    }

    private void replenish() {
        lock.lock();
        try {
            if (!closed) {
                rxQueue.post();
                txQueue.resume();
                waiter.retrying(rxQueue.hasIdle() || txQueue.hasUnfinished());
                waiter.rearm();
            }
        } finally {
            lock.unlock();
        }
    }

    /**
     * Sends each peer a FIN and waits for its delivery, because closing an endpoint discards the messages that it has
     * queued.
     */
    private void drain() {
        long start = System.nanoTime();
        long lastInFlight = start;
        for (long now = start; now - start < CLOSE_NANOS; now = System.nanoTime()) {
            int work = readCompletions();
            rxQueue.deliver((_, _, _) -> {});
            rxQueue.post();
            boolean owed = false;
            for (OfiPeer peer : peers) {
                if (peer.failure == null && !rxQueue.hasClosed(peer.worldRank)) {
                    if (peer.needsFin) {
                        txQueue.sendFin(peer);
                    }
                    owed |= peer.needsFin;
                    lastInFlight = peer.pending > 0 ? now : lastInFlight;
                    owed |= peer.pending > 0;
                }
            }
            if (!owed || now - lastInFlight > REFUSED_NANOS) {
                return;
            }
            if (work == 0) {
                Uninterruptible.sleep(CLOSE_PAUSE_NANOS);
            }
        }
        System.getLogger("io.oriel")
                .log(
                        System.Logger.Level.WARNING,
                        "a peer has not confirmed this rank's last messages, which may be lost");
    }

    private void checkOpen() {
        if (closed) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
    }

    private static String firstLine(byte[] address) {
        return new String(address, StandardCharsets.UTF_8).lines().findFirst().orElse("none");
    }

    private final class OfiMemoryRegion implements MemoryRegion {
        private final MemoryRegistrar.Registration registration;
        private final byte[] key;

        OfiMemoryRegion(MemoryRegistrar.Registration registration, byte[] key) {
            this.registration = registration;
            this.key = key;
        }

        @Override
        public byte[] remoteKey() {
            return key.clone();
        }

        @Override
        public void close() {
            lock.lock();
            try {
                resources.registrar().release(registration);
            } finally {
                lock.unlock();
            }
        }
    }
}
