package io.oriel.rdma.ucx;

import io.oriel.rdma.MessageHeader;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.Uninterruptible;
import org.jspecify.annotations.Nullable;

/** The UCX transport of one process. One worker carries its tagged messages, RMA and atomics. */
final class UcxTransport implements Transport {
    private static final int MESSAGES_PER_CALL = 64;

    /**
     * The time that closing waits for UCX to send the accepted messages, and then again for their delivery to be
     * confirmed.
     */
    private static final long SENDING_NANOS = 5_000_000_000L;

    private static final long CONFIRMING_NANOS = 1_000_000_000;
    private static final long CLOSING_SLEEP_NANOS = 50_000;

    private final int self;
    private final UcxWorker worker;
    private final byte[] address;
    private final MessageHeader header;
    private final WorkerWaiter waiter;
    private final PendingRequests requests;
    private final PostedReceives receives;
    private final AtomicCapabilities atomics;

    // The worker's lock protects these fields.
    private final @Nullable UcxEndpoint[] endpoints;

    /** Whether messages from peers are waiting to be handled. Until they are, no more are taken off the network. */
    private boolean backlogged;

    private UcxTransport(Parameters parameters, UcxWorker worker, UcxConfig config) {
        this.worker = worker;
        atomics = new UcxAtomics(config.atomicsByCpu());
        self = parameters.worldRank();
        address = worker.address();
        header = new MessageHeader(parameters);
        endpoints = new UcxEndpoint[parameters.worldSize()];
        receives = new PostedReceives(worker);
        waiter = new WorkerWaiter(worker);
        requests = new PendingRequests(worker, waiter, parameters.worldSize());
    }

    static Transport open(Parameters parameters) {
        var config = new UcxConfig(parameters.config());
        config.beforeOpening(ListenInterface.choose(parameters));
        UcxWorker worker = new UcxWorker(parameters.worldSize(), config.hint());
        try {
            return new UcxTransport(parameters, worker, config);
        } catch (RuntimeException e) {
            worker.close();
            throw e;
        }
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    /**
     * Always returns true. Only creating an endpoint would show whether a peer is reachable, and that reports its own
     * error.
     */
    @Override
    public boolean reaches(byte[] other) {
        return other.length > 0;
    }

    @Override
    public Endpoint connect(int worldRank, byte[] other) {
        var peer = new UcxEndpoint(worker, requests, waiter, header, worldRank, worldRank == self, other.clone());
        worker.lock.lock();
        try {
            endpoints[worldRank] = peer;
            return peer;
        } finally {
            worker.lock.unlock();
        }
    }

    @Override
    public MemoryRegion register(long start, long bytes, Access access) {
        worker.lock.lock();
        try {
            return new UcxMemoryRegion(worker, start, bytes, access);
        } finally {
            worker.lock.unlock();
        }
    }

    @Override
    public AtomicCapabilities atomics() {
        return atomics;
    }

    @Override
    public int progress(Receiver receiver) {
        int work;
        int length;
        worker.lock.lock();
        try {
            if (worker.isClosed()) {
                return 0;
            }
            // UCX's own events count as work, because it may be serving a peer's transfer, and more is likely to
            // follow.
            work = backlogged ? 0 : worker.progress();
            backlogged = false;
            work += requests.poll();
            length = receives.peek();
            if (work > 0) {
                waiter.worked();
            }
        } finally {
            worker.lock.unlock();
        }
        requests.runCompletions();
        return length == PostedReceives.EMPTY ? work : work + deliver(receiver, length);
    }

    @Override
    public void awaitEvents(long nanos) {
        waiter.awaitEvents(nanos, receives, requests);
    }

    @Override
    public void signal() {
        waiter.signal();
    }

    /** Does nothing, because no endpoint of this transport treats an exit as a failure. */
    @Override
    public void announceFinalize() {}

    @Override
    public void close() {
        worker.lock.lock();
        try {
            if (worker.isClosed()) {
                return;
            }
            drain(SENDING_NANOS);
            for (UcxEndpoint peer : endpoints) {
                if (peer != null && peer.isIdle()) {
                    peer.confirm();
                }
            }
            drain(CONFIRMING_NANOS);
            requests.failAll();
            receives.close();
            worker.close();
            waiter.close();
        } finally {
            worker.lock.unlock();
        }
        requests.runCompletions();
    }

    UcxWorker worker() {
        return worker;
    }

    /**
     * Passes the oldest message and those after it to the receiver, outside the lock, and returns how many there were.
     */
    private int deliver(Receiver receiver, int firstLength) {
        int count = 0;
        boolean fromOthers = false;
        for (int length = firstLength; length != PostedReceives.EMPTY && count < MESSAGES_PER_CALL; ) {
            long message = receives.address();
            int sender = header.sender(message, length);
            fromOthers |= sender != self;
            try {
                if (sender != MessageHeader.UNAUTHENTICATED) {
                    receiver.receive(sender, message + MessageHeader.BYTES, length - MessageHeader.BYTES);
                }
            } finally {
                length = next(sender, ++count == MESSAGES_PER_CALL, fromOthers);
            }
        }
        return count;
    }

    /** Releases a message that has been delivered, and returns the length of the next. */
    private int next(int sender, boolean last, boolean fromOthers) {
        worker.lock.lock();
        try {
            UcxEndpoint toSelf = endpoints[self];
            if (sender == self && toSelf != null) {
                toSelf.delivered();
            }
            receives.next();
            int length = receives.peek();
            if (last && length != PostedReceives.EMPTY) {
                backlogged = fromOthers;
                waiter.workIsWaiting();
            }
            return length;
        } finally {
            worker.lock.unlock();
        }
    }

    /**
     * Waits for the pending requests. It keeps receiving meanwhile, so that a peer that is closing too can complete its
     * own.
     */
    private void drain(long nanos) {
        long start = System.nanoTime();
        while (!requests.isEmpty() && System.nanoTime() - start < nanos) {
            if (worker.progress() + requests.poll() == 0) {
                Uninterruptible.sleep(CLOSING_SLEEP_NANOS);
            }
            receives.discard();
        }
    }
}
