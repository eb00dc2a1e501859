package io.oriel.growth;

import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The network between simulated ranks, and their scheduler. Messages arrive in the order in which they were sent. Only
 * the rank whose message is next may run, which is called having the turn. So every run is the same, and no rank spins.
 * The rank that has the turn owns all state.
 */
final class SimulatedNetwork {
    private static final Duration DEADLINE = Duration.ofMinutes(10);
    private static final int NOBODY = -1;

    /** A message in flight. An empty message starts its receiver's program. */
    private record Message(int from, int to, long round, MemorySegment bytes) {}

    /**
     * The cost of one step.
     *
     * @param rounds the length of the longest chain of messages that a rank had to wait for, where each was sent after
     * the previous one had arrived
     * @param messages the messages of all ranks
     * @param bytes the most bytes that one rank sent and received
     * @param busiest the most messages that one rank sent or received
     * @param peers the most ranks with which one rank exchanged messages in this step
     * @param connections the most ranks with which one rank exchanged messages in this step and all earlier ones
     */
    record Traffic(long rounds, long messages, long bytes, long busiest, int peers, int connections) {}

    private final int size;
    private final ArrayDeque<Message> inFlight = new ArrayDeque<>();
    private final MemorySegment arrived = Arena.ofAuto().allocate(Transport.STANDARD_MESSAGE_BYTES, Long.BYTES);
    private final Thread[] threads;
    private final long[] clocks;
    private final long[] received;
    private final long[] sent;
    private final long[] bytes;
    private final BitSet[] peers;
    private final BitSet[] connections;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private long rounds;

    private int unfinished;
    private volatile int turn = NOBODY;
    private volatile boolean over;

    SimulatedNetwork(int size) {
        this.size = size;
        threads = new Thread[size];
        clocks = new long[size];
        received = new long[size];
        sent = new long[size];
        bytes = new long[size];
        peers = new BitSet[size];
        connections = new BitSet[size];
        Arrays.setAll(peers, _ -> new BitSet(size));
        Arrays.setAll(connections, _ -> new BitSet(size));
    }

    /**
     * Runs a program on all ranks, starting at round 0. A rank that has finished goes on polling until no message is
     * left.
     */
    Traffic run(IntConsumer program, IntConsumer poll) throws InterruptedException {
        Arrays.fill(clocks, 0);
        Arrays.fill(received, 0);
        Arrays.fill(sent, 0);
        Arrays.fill(bytes, 0);
        rounds = 0;
        unfinished = size;
        turn = NOBODY;
        over = false;
        for (int rank = 0; rank < size; rank++) {
            int self = rank;
            peers[rank].clear();
            inFlight.add(new Message(rank, rank, 0, MemorySegment.NULL));
            threads[rank] = Thread.ofVirtual().start(() -> live(self, program, poll));
        }
        passTurn();
        for (Thread thread : threads) {
            if (!thread.join(DEADLINE)) {
                fail(new IllegalStateException("timed out in the turn of rank " + turn));
                break;
            }
        }
        Throwable cause = failure.get();
        if (cause != null) {
            throw new IllegalStateException("the simulation of " + size + " ranks failed", cause);
        }
        for (int rank = 0; rank < size; rank++) {
            connections[rank].or(peers[rank]);
        }
        long busiest = Math.max(most(received), most(sent));
        return new Traffic(rounds, Arrays.stream(received).sum(), most(bytes), busiest, most(peers), most(connections));
    }

    void send(int from, int to, byte[] message) {
        inFlight.add(new Message(from, to, clocks[from] + 1, MemorySegment.ofArray(message)));
    }

    /** Gives up the turn until a rank's next message is due, and delivers that. Returns 0 if the step is over instead. */
    int deliver(int rank, Worker.Receiver receiver) {
        if (!over) {
            passTurn();
        }
        if (!awaitTurn(rank)) {
            return 0;
        }
        Message message = inFlight.remove();
        int length = (int) message.bytes().byteSize();
        clocks[rank] = Math.max(clocks[rank], message.round());
        received[rank]++;
        sent[message.from()]++;
        bytes[rank] += length;
        bytes[message.from()] += length;
        peers[rank].set(message.from());
        peers[message.from()].set(rank);
        arrived.copyFrom(message.bytes());
        receiver.receive(message.from(), arrived.address(), length);
        return 1;
    }

    private void live(int rank, IntConsumer program, IntConsumer poll) {
        try {
            if (awaitTurn(rank)) {
                inFlight.remove();
                program.accept(rank);
                rounds = Math.max(rounds, clocks[rank]);
                unfinished--;
            }
            while (!over) {
                poll.accept(rank);
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    private void passTurn() {
        Message next = inFlight.peek();
        if (next == null && unfinished > 0) {
            fail(new IllegalStateException("deadlock: " + unfinished + " ranks wait, and no message is in flight"));
        } else if (next == null) {
            end();
        } else if (next.to() != turn) {
            Thread thread = threads[next.to()];
            turn = next.to();
            LockSupport.unpark(thread);
        }
    }

    private boolean awaitTurn(int rank) {
        while (turn != rank && !over) {
            LockSupport.park();
        }
        if (failure.get() != null) {
            throw new IllegalStateException("another rank has failed");
        }
        return !over;
    }

    private void fail(Throwable cause) {
        if (failure.compareAndSet(null, cause)) {
            end();
        }
    }

    private void end() {
        over = true;
        Arrays.stream(threads).forEach(LockSupport::unpark);
    }

    private static long most(long[] counts) {
        return Arrays.stream(counts).max().orElseThrow();
    }

    private int most(BitSet[] sets) {
        int most = 0;
        for (int rank = 0; rank < size; rank++) {
            most = Math.max(most, sets[rank].cardinality() - (sets[rank].get(rank) ? 1 : 0));
        }
        return most;
    }
}
