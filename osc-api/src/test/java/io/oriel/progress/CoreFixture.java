package io.oriel.progress;

import io.oriel.config.Config;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * The messaging cores of several ranks in one thread, joined by queues in memory. Nothing moves unless a test polls, so a
 * test can choose the order of events, and how many messages an endpoint accepts.
 */
public final class CoreFixture {
    private record Packet(int sender, MemorySegment bytes) {}

    private final List<Queue<Packet>> inFlight = new ArrayList<>();
    private final List<MessagingCore> cores = new ArrayList<>();
    private final Endpoint.State[] states;
    private volatile int capacity = Integer.MAX_VALUE;
    private int wakeUps;
    private int signals;

    public CoreFixture(int ranks) {
        states = new Endpoint.State[ranks];
        Arrays.fill(states, Endpoint.State.RUNNING);
        for (int rank = 0; rank < ranks; rank++) {
            int self = rank;
            inFlight.add(new ConcurrentLinkedQueue<>());
            Endpoint[] local = IntStream.range(0, ranks)
                    .mapToObj(peer -> endpoint(self, peer))
                    .toArray(Endpoint[]::new);
            var failure = new JobFailure(rank, false);
            var endpoints = new EndpointTable(
                    rank, transport(rank), local, _ -> new byte[0], null, _ -> new byte[0], false, 1, failure::record);
            cores.add(
                    new MessagingCore(new Config(Map.of()), endpoints, new FailureDetector(endpoints, failure, null)));
        }
    }

    public MessagingCore core(int rank) {
        return cores.get(rank);
    }

    /** Sets how many messages may be on their way to one rank. */
    public void setCapacity(int messages) {
        capacity = messages;
    }

    public void setState(int rank, Endpoint.State state) {
        states[rank] = state;
    }

    public int inFlightTo(int rank) {
        return inFlight.get(rank).size();
    }

    /** Returns how often any rank has woken a peer. */
    public int wakeUps() {
        return wakeUps;
    }

    /** Returns how often any rank has signalled its own progress threads. */
    public int signals() {
        return signals;
    }

    /** Polls all ranks until none finds work. */
    public void drain() {
        for (int work = 1; work > 0; ) {
            work = cores.stream().mapToInt(core -> core.progress().poll()).sum();
        }
    }

    /** Makes a rank's next poll run the handlers' ticks, and polls. */
    public void tick(int rank) {
        core(rank).progress().requestTick();
        core(rank).progress().poll();
    }

    /** Returns an implementation of an interface that answers each call by the method's name and its arguments. */
    public static <T> T standIn(Class<T> type, BiFunction<String, Object[], Object> answers) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (_, method, arguments) -> answers.apply(method.getName(), arguments)));
    }

    private Endpoint endpoint(int self, int peer) {
        return standIn(Endpoint.class, (method, arguments) -> switch (method) {
            case "trySend" -> trySend(self, peer, (long) arguments[0], (int) arguments[1]);
            case "wakePeer" -> wakeUps++;
            default -> states[peer];
        });
    }

    private boolean trySend(int self, int peer, long address, int length) {
        return inFlightTo(peer) < capacity
                && inFlight.get(peer)
                        .add(new Packet(
                                self,
                                Arena.ofAuto().allocate(length).copyFrom(UnsafeMemory.ALL.asSlice(address, length))));
    }

    private Transport transport(int rank) {
        Worker worker = standIn(
                Worker.class,
                (method, arguments) ->
                        method.equals("signal") ? signals++ : deliverOne(rank, (Worker.Receiver) arguments[0]));
        return standIn(Transport.class, (method, _) -> switch (method) {
            case "worker" -> worker;
            case "register" -> (MemoryRegion) () -> new byte[8];
            default ->
                new Capabilities(
                        "queues in memory",
                        false,
                        false,
                        Transport.STANDARD_MESSAGE_BYTES,
                        Transport.STANDARD_MESSAGE_BYTES,
                        AtomicCapabilities.NONE,
                        false);
        });
    }

    private int deliverOne(int rank, Worker.Receiver receiver) {
        Packet packet = inFlight.get(rank).poll();
        if (packet != null) {
            try {
                receiver.receive(packet.sender(), packet.bytes().address(), (int)
                        packet.bytes().byteSize());
            } finally {
                Reference.reachabilityFence(packet);
            }
        }
        return packet == null ? 0 : 1;
    }
}
