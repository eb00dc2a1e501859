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
import io.oriel.transport.TransportProvider.Setup;
import io.oriel.transport.Uninterruptible;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One process's endpoint in libfabric. One lock covers every call of the library, and is never held while a receiver or
 * a completion runs, so those may start operations.
 */
final class OfiTransport implements Transport {
    private static final int ENTRIES_A_POLL = 16;

    /** How long closing waits for peers that take nothing. */
    private static final long CLOSE_NANOS = 5_000_000_000L;

    /** With nothing in flight, a provider that refuses a message this long is dialling a process that has gone. */
    private static final long REFUSED_NANOS = 100_000_000;

    private static final long CLOSE_PAUSE_NANOS = 50_000;

    private final DomainLock lock = new DomainLock();
    private final List<OfiPeer> peers = new ArrayList<>();
    private final Libfabric library;
    private final FabricInfo provider;
    private final OfiResources endpoint;
    private final AtomicCapabilities atomics;
    private final Lanes lanes;
    private final RxQueue inbox;
    private final TxQueue outbox;
    private final CqWaiter sleeper;
    private final long entries;

    /** What every address of the job starts with. */
    private final byte[] kind;

    private final byte[] address;
    private boolean closed;
    private volatile boolean left;

    private OfiTransport(Setup setup, Libfabric library, FabricInfo provider, OfiResources endpoint) {
        this.library = library;
        this.provider = provider;
        this.endpoint = endpoint;
        MessageHeader envelope = new MessageHeader(setup);
        atomics = OfiAtomics.of(provider, endpoint);
        lanes = new Lanes(setup, library, provider, endpoint);
        inbox = new RxQueue(library, provider, endpoint, envelope, lanes, setup.processes());
        outbox = new TxQueue(library, provider, endpoint, envelope, lanes);
        entries = endpoint.allocate((long) ENTRIES_A_POLL * FiCqMsgEntry.BYTES);
        kind = (provider.name() + " with address format " + provider.addressFormat() + "\n")
                .getBytes(StandardCharsets.UTF_8);
        byte[] name = endpoint.name();
        address = ByteBuffer.allocate(kind.length + Lanes.CARD_BYTES + name.length)
                .put(kind)
                .put(lanes.card())
                .put(name)
                .array();
        inbox.post();
        sleeper = new CqWaiter(endpoint, lanes, lock);
    }

    static OfiTransport open(Setup setup, FabricHints wishes) {
        ListenInterface nic = ListenInterface.choose(setup);
        Libfabric library = Libfabric.load();
        // Providers hook signals as they start.
        try (SavedSignalHandlers _ = SavedSignalHandlers.keep()) {
            FabricInfo provider = FabricInfo.choose(library, wishes, setup.oneNode(), nic);
            OfiResources endpoint = null;
            try {
                endpoint = new OfiResources(library, provider, setup.processes());
                return new OfiTransport(setup, library, provider, endpoint);
            } catch (RuntimeException e) {
                if (endpoint != null) {
                    endpoint.close();
                }
                provider.close();
                throw e;
            }
        }
    }

    FabricInfo provider() {
        return provider;
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public boolean reaches(byte[] other) {
        return other.length > kind.length + Lanes.CARD_BYTES
                && Arrays.equals(other, 0, kind.length, kind, 0, kind.length);
    }

    @Override
    public Endpoint connect(int process, byte[] other) {
        if (!reaches(other)) {
            throw new OrielException(
                    ErrorClass.NOT_SAME,
                    "this rank uses provider %s, but rank %d uses %s: give all the same FI_PROVIDER and %s"
                            .formatted(firstLine(kind), process, firstLine(other), ListenInterface.SETTING));
        }
        lock.lock();
        try {
            checkOpen();
            byte[] name = Arrays.copyOfRange(other, kind.length + Lanes.CARD_BYTES, other.length);
            OfiPeer peer = new OfiPeer(process, endpoint.insert(name));
            lanes.connect(peer, ByteBuffer.wrap(other, kind.length, Lanes.CARD_BYTES));
            peers.add(peer);
            return new OfiEndpoint(this, lock, outbox, sleeper, peer);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public MemoryRegion expose(long start, long bytes, Access access) {
        var registration = new MemoryRegistrar.Registration();
        lock.lock();
        try {
            checkOpen();
            long base = endpoint.registry().expose(registration, start, bytes, access);
            return new Exposed(registration, OfiEndpoint.key(base, registration.key()));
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
        lock.lockLast();
        try {
            work = closed ? 0 : collect();
        } finally {
            lock.unlock();
        }
        try {
            inbox.deliver(receiver);
            outbox.report();
        } finally {
            if (work > 0 || inbox.hasIdle() || outbox.hasUnfinished()) {
                replenish();
            }
        }
        return work + sleeper.polled();
    }

    @Override
    public void sleep(long nanos) {
        sleeper.sleep(nanos);
    }

    @Override
    public void rouse() {
        sleeper.rouse();
    }

    @Override
    public void leave() {
        left = true;
    }

    @Override
    public void close() {
        lock.lock();
        try {
            if (!closed) {
                closed = true;
                try {
                    seeOff();
                } finally {
                    endpoint.close();
                    provider.close();
                    sleeper.close();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** The caller holds the lock. */
    boolean isClosed() {
        return closed;
    }

    boolean hasLeft() {
        return left;
    }

    boolean hasClosed(int process) {
        return inbox.hasClosed(process);
    }

    /** Takes what has happened to the inbox and the outbox, and returns how much it was. */
    private int collect() {
        int reports = collectReports();
        return reports + inbox.searchLanes();
    }

    private int collectReports() {
        long count = endpoint.read(entries, ENTRIES_A_POLL);
        if (count == -FabricAbi.FI_EAGAIN) {
            return 0;
        }
        if (count == -FabricAbi.FI_EAVAIL) {
            return collectFailure();
        }
        library.check("fi_cq_read", count);
        for (long entry = entries; entry < entries + count * FiCqMsgEntry.BYTES; entry += FiCqMsgEntry.BYTES) {
            long context = UnsafeMemory.getLong(entry + FiCqMsgEntry.OP_CONTEXT);
            if (inbox.owns(context)) {
                inbox.received(context, UnsafeMemory.getLong(entry + FiCqMsgEntry.LEN));
            } else {
                outbox.ended(context, 0);
            }
        }
        return (int) count;
    }

    private int collectFailure() {
        long failure = endpoint.readFailure();
        if (failure == 0) {
            return 0;
        }
        long context = UnsafeMemory.getLong(failure + FiCqErrEntry.OP_CONTEXT);
        if (inbox.owns(context)) {
            inbox.failed(context);
        } else {
            int error = UnsafeMemory.getInt(failure + FiCqErrEntry.ERR);
            outbox.ended(context, error == 0 ? FabricAbi.FI_ENODATA : error);
        }
        return 1;
    }

    private void replenish() {
        lock.lock();
        try {
            if (!closed) {
                inbox.post();
                outbox.resume();
                sleeper.retrying(inbox.hasIdle() || outbox.hasUnfinished());
                sleeper.disturb();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Closing an endpoint discards what it has queued, so first have each receiver confirm a last message. */
    private void seeOff() {
        long start = System.nanoTime();
        long lastInFlight = start;
        for (long now = start; now - start < CLOSE_NANOS; now = System.nanoTime()) {
            int work = collect();
            inbox.deliver((_, _, _) -> {});
            inbox.post();
            boolean owed = false;
            for (OfiPeer peer : peers) {
                if (peer.loss == null && !inbox.hasClosed(peer.process)) {
                    if (peer.owedFarewell) {
                        outbox.sayFarewell(peer);
                    }
                    owed |= peer.owedFarewell;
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

    private final class Exposed implements MemoryRegion {
        private final MemoryRegistrar.Registration registration;
        private final byte[] key;

        Exposed(MemoryRegistrar.Registration registration, byte[] key) {
            this.registration = registration;
            this.key = key;
        }

        @Override
        public byte[] key() {
            return key.clone();
        }

        @Override
        public void close() {
            lock.lock();
            try {
                endpoint.registry().release(registration);
            } finally {
                lock.unlock();
            }
        }
    }
}
