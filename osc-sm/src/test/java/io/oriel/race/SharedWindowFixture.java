package io.oriel.race;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.am.AmEndpoints;
import io.oriel.config.Config;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.group.RankGroup;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.ConfinedGetHint;
import io.oriel.peer.PeerProtocols;
import io.oriel.peer.PeerTable;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.WaitClock;
import io.oriel.stats.EngineStats;
import io.oriel.stats.WindowStats;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import java.lang.foreign.Arena;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.stream.IntStream;

/** One window of three ranks that map each other, all in this JVM. Every run of a race uses the same memory. */
public final class SharedWindowFixture {
    private static final int RANKS = 3;

    private static final long STATE_BYTES = 4096;
    private static final long DATA_BYTES = 256;
    private static final long BYTES = RANKS * (STATE_BYTES + DATA_BYTES);
    private static final long BASE =
            Arena.global().allocate(BYTES, WindowStateLayout.SPACING).address();

    /** Nothing is sent, so a wait finds no messages and no dead peers. */
    private static final MessagingCore CORE = idleCore();

    private static final AmEndpoints AM_ENDPOINTS = new AmEndpoints(CORE);
    private static final EngineStats STATS = new EngineStats(0, () -> 0, () -> 0, new WaitClock());

    private SharedWindowFixture() {}

    public static void reset() {
        UnsafeMemory.zero(BASE, BYTES);
    }

    public static IdleStrategy waiting() {
        return CORE.idleStrategy();
    }

    public static long state(int rank) {
        return BASE + rank * (STATE_BYTES + DATA_BYTES);
    }

    public static long data(int rank) {
        return state(rank) + STATE_BYTES;
    }

    /** Returns the window's peers as one rank sees them, each already connected. */
    public static PeerTable targets(int self) {
        var stats = new WindowStats(STATS, 1, Flavor.ALLOCATE, RankGroup.world(RANKS, self), DATA_BYTES);
        var protocols = new PeerProtocols(1, 1, 1, 0, false, false, false, PeerProtocols.NetworkAtomics.NEVER, false);
        var peers = new PeerTable(
                stats,
                (rank, _) -> new WindowPeer.Access(
                        1,
                        data(rank),
                        new TargetRange(0, DATA_BYTES, data(rank), null),
                        state(rank),
                        null,
                        null,
                        protocols),
                AM_ENDPOINTS,
                new ConfinedGetHint(self),
                false,
                null);
        IntStream.range(0, RANKS).forEach(peers::get);
        return peers;
    }

    public static LocalAccumulator accumulator(int self) {
        long[] controls =
                IntStream.range(0, RANKS).mapToLong(SharedWindowFixture::state).toArray();
        return new LocalAccumulator(
                new AtomicityMode(AtomicityMode.IntegerAtomics.MESSAGE, false),
                new ReaderIndicator(WindowStateLayout.ATOMIC_READERS, state(self), controls, waiting()),
                waiting());
    }

    private static MessagingCore idleCore() {
        var failure = new JobFailure(0, false);
        Endpoint[] local = {standIn(Endpoint.class, Endpoint.State.RUNNING)};
        var endpoints = new EndpointTable(
                0,
                standIn(Transport.class, standIn(Worker.class, 0)),
                local,
                _ -> new byte[0],
                null,
                _ -> new byte[0],
                false,
                1,
                failure::record);
        return new MessagingCore(new Config(Map.of()), endpoints, new FailureDetector(endpoints, failure, null));
    }

    private static <T> T standIn(Class<T> type, Object answer) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (_, _, _) -> answer));
    }
}
