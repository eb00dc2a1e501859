package io.oriel.rdma.ofi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.MessageHeader;
import io.oriel.rdma.WorkerLock;
import io.oriel.rdma.ofi.FabricAbi.FiCqErrEntry;
import io.oriel.rdma.ofi.FabricAbi.FiCqMsgEntry;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.Uninterruptible;
import io.oriel.transport.Worker;
import io.oriel.transport.WorkerId;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One worker of the libfabric transport. The worker's lock covers all its calls of the library. It is never held
 * while a receiver or a completion callback runs, so those may start operations.
 */
final class OfiWorker implements Worker {
    private static final int ENTRIES_PER_POLL = 16;

    /** The time that closing waits for peers that accept no messages. */
    private static final long CLOSE_NANOS = 5_000_000_000L;

    /**
     * If nothing is in flight and the provider refuses a message for this long, it is trying to connect to a process
     * that has exited.
     */
    private static final long REFUSED_NANOS = 100_000_000;

    private static final long CLOSE_PAUSE_NANOS = 50_000;

    private final WorkerLock lock = new WorkerLock();
    private final List<OfiPeer> peers = new ArrayList<>();
    private final Libfabric library;
    private final OfiDomain domain;
    private final OfiResources resources;
    private final AtomicCapabilities atomics;
    private final RxQueue rxQueue;
    private final TxQueue txQueue;
    private final CqWaiter waiter;
    private final long entries;
    private final boolean allowsRma;

    /** The bytes with which every address of the job starts. */
    private final byte[] addressPrefix;

    private final byte[] address;
    private boolean closed;
    private volatile boolean finalized;

    /**
     * Opens a worker. Its address consists of the prefix, the index of its receive context (1 byte) and its endpoint's name.
     *
     * @param context the index of its contexts if the domain has a scalable endpoint, and otherwise 0
     */
    OfiWorker(Parameters parameters, Libfabric library, OfiDomain domain, int index, int context) {
        this.library = library;
        this.domain = domain;
        FabricInfo info = domain.info();
        addressPrefix =
                (info.name() + " with address format " + info.addressFormat() + "\n").getBytes(StandardCharsets.UTF_8);
        // An embedded job that fails closes its transport, whatever is in flight, and its process has to survive.
        allowsRma = !parameters.config().isEmbedded() || info.traits().closesSafelyDuringReads(library.majorVersion());
        resources = new OfiResources(library, domain, context);
        try {
            MessageHeader header = new MessageHeader(parameters, index);
            atomics = OfiAtomics.of(info, resources);
            rxQueue = new RxQueue(library, info, resources, header, parameters.worldSize());
            txQueue = new TxQueue(library, info, resources, header);
            entries = resources.allocate((long) ENTRIES_PER_POLL * FiCqMsgEntry.BYTES);
            byte[] name = resources.name();
            address = ByteBuffer.allocate(addressPrefix.length + 1 + name.length)
                    .put(addressPrefix)
                    .put((byte) context)
                    .put(name)
                    .array();
            rxQueue.post();
            waiter = new CqWaiter(resources, lock);
        } catch (RuntimeException e) {
            resources.close();
            throw e;
        }
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    private boolean hasSameProvider(byte[] other) {
        return other.length > addressPrefix.length
                && Arrays.equals(other, 0, addressPrefix.length, addressPrefix, 0, addressPrefix.length);
    }

    @Override
    public Endpoint connect(int id, byte[] other) {
        if (!hasSameProvider(other)) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "this rank uses provider %s, but rank %d uses %s: give all the same FI_PROVIDER and %s"
                            .formatted(
                                    firstLine(addressPrefix),
                                    WorkerId.worldRank(id),
                                    firstLine(other),
                                    ListenInterface.SETTING));
        }
        lock.lock();
        try {
            checkOpen();
            byte[] name = Arrays.copyOfRange(other, addressPrefix.length + 1, other.length);
            OfiPeer peer = new OfiPeer(id, domain.insert(name, other[addressPrefix.length]));
            peers.add(peer);
            return new OfiEndpoint(this, lock, txQueue, waiter, peer);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public MemoryRegion registerLocal(long start, long bytes, Transport.Access access) {
        lock.lock();
        try {
            checkOpen();
            return new OfiMemoryRegion(resources.registrar().registerLocal(start, bytes, access), new byte[0]);
        } finally {
            lock.unlock();
        }
    }

    MemoryRegion registerRemote(long start, long bytes, Transport.Access access) {
        lock.lock();
        try {
            checkOpen();
            MemoryRegistrar.Registration registration = resources.registrar().registerRemote(start, bytes, access);
            long base = resources.registrar().remoteAddress(registration, start);
            return new OfiMemoryRegion(registration, OfiEndpoint.key(base, registration.key()));
        } finally {
            lock.unlock();
        }
    }

    boolean allowsRma() {
        return allowsRma;
    }

    AtomicCapabilities atomics() {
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
            work = Math.max(work, txQueue.runCompletions());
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

    void announceFinalize() {
        finalized = true;
    }

    /** Closes the worker, after delivering its messages if it is told to. */
    void close(boolean drains) {
        lock.lock();
        try {
            if (!closed) {
                closed = true;
                try {
                    if (drains) {
                        drain();
                    }
                } finally {
                    resources.close();

                    waiter.close();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether the worker is closed. The caller holds the worker's lock. */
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
                txQueue.onCompletion(context, 0, 0, "");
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
            txQueue.onCompletion(
                    context,
                    error == 0 ? FabricAbi.FI_ENODATA : error,
                    UnsafeMemory.getInt(failure + FiCqErrEntry.PROV_ERRNO),
                    resources.providerText(failure));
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
                if (peer.isPrimary() && peer.failure == null && !rxQueue.hasClosed(peer.worldRank())) {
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
        private final long descriptor;
        private boolean released;

        OfiMemoryRegion(MemoryRegistrar.Registration registration, byte[] key) {
            this.registration = registration;
            this.key = key;
            descriptor = registration.descriptor();
        }

        @Override
        public byte[] remoteKey() {
            return key.clone();
        }

        @Override
        public long descriptor() {
            return descriptor;
        }

        @Override
        public void close() {
            lock.lock();
            try {
                if (!released) {
                    released = true;
                    resources.registrar().release(registration);
                }
            } finally {
                lock.unlock();
            }
        }
    }
}
