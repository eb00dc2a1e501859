package io.oriel.rdma.ucx;

import io.oriel.rdma.MessageHeader;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.ListenInterface;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Setup;
import io.oriel.transport.Uninterruptible;
import org.jspecify.annotations.Nullable;

/** One UCX worker, which carries tagged messages, RMA and atomics. */
final class UcxTransport implements Transport {
    private static final int MESSAGES_A_CALL = 64;

    /** How long closing waits for UCX to take the accepted messages, and then for word that they have arrived. */
    private static final long SENDING_NANOS = 5_000_000_000L;

    private static final long CONFIRMING_NANOS = 1_000_000_000;
    private static final long CLOSING_NAP_NANOS = 50_000;

    private final int self;
    private final UcxWorker worker;
    private final byte[] address;
    private final MessageHeader envelope;
    private final WorkerWaiter sleeper;
    private final PendingRequests flights;
    private final PostedReceives inbox;
    private final AtomicCapabilities atomics = new UcxAtomics(UcxConfig.atomicsByCpu());

    // Under the worker's lock.
    private final @Nullable UcxEndpoint[] links;

    /** Whether other processes' messages are waiting. Until they are served, no more are taken off the network. */
    private boolean behind;

    private UcxTransport(Setup setup, UcxWorker worker) {
        this.worker = worker;
        self = setup.process();
        address = worker.address();
        envelope = new MessageHeader(setup);
        links = new UcxEndpoint[setup.processes()];
        inbox = new PostedReceives(worker);
        sleeper = new WorkerWaiter(worker);
        flights = new PendingRequests(worker, sleeper, setup.processes());
    }

    static Transport open(Setup setup) {
        UcxConfig.beforeOpening(ListenInterface.choose(setup));
        UcxWorker worker = new UcxWorker(setup.processes());
        try {
            return new UcxTransport(setup, worker);
        } catch (RuntimeException e) {
            worker.close();
            throw e;
        }
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    /** Only making an endpoint would tell, and that says why if it fails. */
    @Override
    public boolean reaches(byte[] other) {
        return other.length > 0;
    }

    @Override
    public Endpoint connect(int process, byte[] other) {
        var link = new UcxEndpoint(worker, flights, sleeper, envelope, process, process == self, other.clone());
        worker.lock.lock();
        try {
            links[process] = link;
            return link;
        } finally {
            worker.lock.unlock();
        }
    }

    @Override
    public MemoryRegion expose(long start, long bytes, Access access) {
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
            // UCX's own events count: serving a peer's transfer is work, and more is likely to follow.
            work = behind ? 0 : worker.progress();
            behind = false;
            work += flights.advance();
            length = inbox.peek();
            if (work > 0) {
                sleeper.worked();
            }
        } finally {
            worker.lock.unlock();
        }
        flights.report();
        return length == PostedReceives.EMPTY ? work : work + deliver(receiver, length);
    }

    @Override
    public void sleep(long nanos) {
        sleeper.sleep(nanos, inbox, flights);
    }

    @Override
    public void rouse() {
        sleeper.rouse();
    }

    /** No link of this backend takes an exit for a failure. */
    @Override
    public void leave() {}

    @Override
    public void close() {
        worker.lock.lock();
        try {
            if (worker.isClosed()) {
                return;
            }
            drain(SENDING_NANOS);
            for (UcxEndpoint link : links) {
                if (link != null && link.isIdle()) {
                    link.confirm();
                }
            }
            drain(CONFIRMING_NANOS);
            flights.abandon();
            inbox.close();
            worker.close();
            sleeper.close();
        } finally {
            worker.lock.unlock();
        }
        flights.report();
    }

    UcxWorker worker() {
        return worker;
    }

    /** Runs the receiver outside the lock, on the oldest message and those after it, and returns how many it took. */
    private int deliver(Receiver receiver, int firstLength) {
        int count = 0;
        boolean fromOthers = false;
        for (int length = firstLength; length != PostedReceives.EMPTY && count < MESSAGES_A_CALL; ) {
            long message = inbox.address();
            int sender = envelope.sender(message, length);
            fromOthers |= sender != self;
            try {
                if (sender != MessageHeader.STRANGER) {
                    receiver.receive(sender, message + MessageHeader.BYTES, length - MessageHeader.BYTES);
                }
            } finally {
                length = next(sender, ++count == MESSAGES_A_CALL, fromOthers);
            }
        }
        return count;
    }

    /** Moves on from a message that has been delivered, and returns the length of the next. */
    private int next(int sender, boolean last, boolean fromOthers) {
        worker.lock.lock();
        try {
            UcxEndpoint toSelf = links[self];
            if (sender == self && toSelf != null) {
                toSelf.delivered();
            }
            inbox.next();
            int length = inbox.peek();
            if (last && length != PostedReceives.EMPTY) {
                behind = fromOthers;
                sleeper.workIsWaiting();
            }
            return length;
        } finally {
            worker.lock.unlock();
        }
    }

    /** Waits for the flights, and goes on taking messages, so that a peer that is closing too gets rid of its own. */
    private void drain(long nanos) {
        long start = System.nanoTime();
        while (!flights.isEmpty() && System.nanoTime() - start < nanos) {
            if (worker.progress() + flights.advance() == 0) {
                Uninterruptible.sleep(CLOSING_NAP_NANOS);
            }
            inbox.discard();
        }
    }
}
