package io.oriel.runtime.p2p;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.group.RankGroup;
import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.stats.EngineStats;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;

/**
 * The point-to-point engines of several ranks in one JVM, joined by queues in memory. It has no progress threads, so a
 * message moves only when its receiver polls. Its transport cannot register memory, so long messages go as DATA frames.
 */
public final class InMemoryJob {
    private record Packet(int sender, MemorySegment bytes) {}

    private final List<Queue<Packet>> inFlight = new ArrayList<>();
    private final List<CommContext> contexts = new ArrayList<>();

    public InMemoryJob(int size) {
        for (int rank = 0; rank < size; rank++) {
            int self = rank;
            inFlight.add(new ConcurrentLinkedQueue<>());
            Endpoint[] local = IntStream.range(0, size)
                    .mapToObj(peer -> endpoint(self, peer))
                    .toArray(Endpoint[]::new);
            var failure = new JobFailure(rank, false);
            var endpoints = new EndpointTable(
                    rank, transport(rank), local, _ -> new byte[0], null, _ -> new byte[0], false, 1, failure::record);
            var core =
                    new MessagingCore(new Config(Map.of()), endpoints, new FailureDetector(endpoints, failure, null));
            var p2p = new PointToPointEngine(
                    core,
                    new EngineStats(rank, () -> 0, () -> 0, core.idleStrategy().waitClock()));
            core.progress().register(MessageHandler.HOST_TAG, p2p);
            contexts.add(new CommContext(p2p, RankGroup.world(size, rank), 0));
        }
    }

    public CommContext world(int rank) {
        return contexts.get(rank);
    }

    /** Polls one rank until it finds no work, and tells whether it found any. */
    boolean poll(int rank) {
        boolean worked = false;
        while (world(rank).engine().core().progress().poll() > 0) {
            worked = true;
        }
        return worked;
    }

    /** Polls all ranks until none finds work. */
    void drain() {
        for (boolean worked = true; worked; ) {
            worked = IntStream.range(0, contexts.size()).filter(this::poll).count() > 0;
        }
    }

    private Endpoint endpoint(int self, int peer) {
        return standIn(Endpoint.class, (_, method, arguments) -> {
            if (!method.getName().equals("trySend")) {
                return Endpoint.State.RUNNING;
            }
            MemorySegment bytes = UnsafeMemory.ALL.asSlice((long) arguments[0], (int) arguments[1]);
            return inFlight.get(peer)
                    .add(new Packet(
                            self, Arena.ofAuto().allocate(bytes.byteSize()).copyFrom(bytes)));
        });
    }

    private Transport transport(int rank) {
        Worker worker = worker(rank);
        return standIn(Transport.class, (_, method, _) -> switch (method.getName()) {
            case "worker" -> worker;
            case "capabilities" ->
                new Capabilities(
                        "queues in memory",
                        false,
                        false,
                        Transport.STANDARD_MESSAGE_BYTES,
                        Transport.STANDARD_MESSAGE_BYTES,
                        AtomicCapabilities.NONE,
                        false);
            default -> throw new OrielException(ErrorClass.NO_MEM, "this transport registers nothing");
        });
    }

    private Worker worker(int rank) {
        return standIn(Worker.class, (_, method, arguments) -> {
            Packet packet =
                    method.getName().equals("progress") ? inFlight.get(rank).poll() : null;
            if (packet != null) {
                try {
                    ((Worker.Receiver) arguments[0])
                            .receive(packet.sender(), packet.bytes().address(), (int)
                                    packet.bytes().byteSize());
                } finally {
                    Reference.reachabilityFence(packet);
                }
            }
            return packet == null ? 0 : 1;
        });
    }

    private static <T> T standIn(Class<T> type, InvocationHandler answers) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, answers));
    }
}
