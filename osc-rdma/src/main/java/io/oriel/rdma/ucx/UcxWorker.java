package io.oriel.rdma.ucx;

import io.oriel.rdma.MessageHeader;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.Uninterruptible;
import io.oriel.transport.Worker;
import io.oriel.transport.WorkerId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One worker of the UCX transport, which carries tagged messages, RMA and atomics. */
final class UcxWorker implements Worker {
    private static final int MESSAGES_PER_CALL = 64;

    /**
     * The time that closing waits for UCX to send the accepted messages, and then again for their delivery to be
     * confirmed.
     */
    private static final long SENDING_NANOS = 5_000_000_000L;

    private static final long CONFIRMING_NANOS = 1_000_000_000;
    private static final long CLOSING_SLEEP_NANOS = 50_000;

    private final UcxTransport transport;
    private final int self;
    private final WorkerHandle worker;
    private final byte[] address;
    private final MessageHeader header;
    private final WorkerWaiter waiter;
    private final PendingRequests requests;
    private final PostedReceives receives;

    // The worker's lock protects these fields.
    private final List<UcxEndpoint> endpoints = new ArrayList<>();
    private @Nullable UcxEndpoint toSelf;

    /** Whether messages from peers are waiting to be handled. Until they are, no more are taken off the network. */
    private boolean backlogged;

    UcxWorker(UcxTransport transport, Parameters parameters, int index, WorkerHandle worker) {
        this.transport = transport;
        this.worker = worker;
        self = WorkerId.of(parameters.worldRank(), index);
        address = worker.address();
        header = new MessageHeader(parameters, index);
        receives = new PostedReceives(worker);
        waiter = new WorkerWaiter(worker);
        requests = new PendingRequests(worker, waiter);
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public Endpoint connect(int peer, byte[] other) {
        var endpoint = new UcxEndpoint(worker, requests, waiter, header, peer, peer == self, other.clone());
        worker.lock.lock();
        try {
            endpoints.add(endpoint);
            toSelf = peer == self ? endpoint : toSelf;
            return endpoint;
        } finally {
            worker.lock.unlock();
        }
    }

    @Override
    public MemoryRegion registerLocal(long start, long bytes, Transport.Access access) {
        return transport.registerLocal(start, bytes, access);
    }

    @Override
    public int progress(Receiver receiver) {
        int work;
        int length;
        worker.lock.lockAfterWaiters();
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

    /** Closes the worker, after delivering its messages if it is told to. */
    void close(boolean drains, boolean evenIfStuck) {
        worker.lock.lock();
        try {
            if (worker.isClosed()) {
                return;
            }
            if (drains) {
                drain(SENDING_NANOS);
                endpoints.forEach(UcxEndpoint::confirm);
                drain(CONFIRMING_NANOS);
            }
            requests.failAll();
            receives.close();
            worker.close(evenIfStuck);
            waiter.close();
        } finally {
            worker.lock.unlock();
        }
        requests.runCompletions();
    }

    WorkerHandle handle() {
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
