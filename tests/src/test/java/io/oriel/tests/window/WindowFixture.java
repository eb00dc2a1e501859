package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.oriel.Flavor;
import io.oriel.Window;
import io.oriel.runtime.Communicator;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** A zeroed window of one {@link WindowKind}, with a unit of one byte, and what a test needs to use all kinds alike. */
public final class WindowFixture {
    /** The setups name a transport only if they use a fabric. */
    public static final boolean ON_FABRIC =
            !System.getenv().getOrDefault("ORIEL_TRANSPORT", "sm").equals("sm");

    private static final boolean ON_PLAIN_SM = !ON_FABRIC && !NoCrossMemoryCopy.isInForce();

    final WindowKind kind;
    final Communicator world;
    public final Window window;

    /** This rank's part of the window. */
    public final MemorySegment memory;

    public final int rank;
    final int size;
    public final int next;
    final int previous;

    private final long[] bases;

    private WindowFixture(WindowKind kind, Communicator world, long bytes, Arena arena) throws IOException {
        this.kind = kind;
        this.world = world;
        rank = world.rank();
        size = world.size();
        next = (rank + 1) % size;
        previous = (rank + size - 1) % size;
        window = switch (kind.flavor) {
            case ALLOCATE -> Window.allocate(world, bytes, 1, Map.of());
            case SHARED -> Window.allocateShared(world, bytes, 1, Map.of());
            case CREATE -> Window.create(world, kind.provide(bytes, arena), 1, Map.of());
            case DYNAMIC -> Window.createDynamic(world);
        };
        boolean dynamic = kind.flavor == Flavor.DYNAMIC;
        memory = dynamic ? kind.provide(bytes, arena) : window.memory();
        bases = world.allGather(dynamic ? window.attach(memory) : 0);
    }

    /** Runs a test on every kind of window. The call is collective, and the ranks may pass different sizes. */
    static void each(Communicator world, long bytes, ThrowingConsumer<WindowFixture> test) {
        each(EnumSet.allOf(WindowKind.class), world, bytes, test);
    }

    /**
     * Runs a test on some kinds of window. The call is collective. The source of a window's memory matters only to
     * ranks that may map or copy it. So on a fabric, memory from an arena stands for all kinds of the same flavour.
     * {@link RandomProgram} tries every kind.
     */
    public static void each(
            Set<WindowKind> kinds, Communicator world, long bytes, ThrowingConsumer<WindowFixture> test) {
        boolean oneNode = isOneNode(world);
        boolean mixed = !oneNode && world.size() > 2;
        for (WindowKind kind : kinds) {
            WindowKind plain = kind.inAnArena();
            boolean matters =
                    ON_PLAIN_SM || (mixed && kind.isInSharedHeap()) || kind == plain || !kinds.contains(plain);
            if (matters && (kind != WindowKind.SHARED || oneNode)) {
                on(kind, world, bytes, test);
            }
        }
    }

    /**
     * Runs a test on one kind of window. After a failure it closes nothing, because closing could wait for other ranks
     * and the job is ended anyway.
     */
    public static void on(WindowKind kind, Communicator world, long bytes, ThrowingConsumer<WindowFixture> test) {
        try {
            Arena arena = Arena.ofShared();
            WindowFixture fixture = new WindowFixture(kind, world, bytes, arena);
            test.accept(fixture);
            fixture.window.free();
            arena.close();
        } catch (Throwable failure) {
            throw new AssertionError("on " + kind + ": " + failure, failure);
        }
    }

    public static boolean isOneNode(Communicator world) {
        try (Communicator node = world.splitByNode()) {
            return node.size() == world.size();
        }
    }

    /**
     * Chooses how often to repeat something, by the cost of a round trip. Mapped operations are so quick that ranks
     * overlap only if there are many. On a fabric a few are enough.
     */
    int rounds(int mapped, int byMessage, int onFabric) {
        return ON_FABRIC ? onFabric : ON_PLAIN_SM && kind.isInSharedHeap() ? mapped : byMessage;
    }

    /** Returns the displacement of a byte of a rank's memory. */
    long at(int target, long offset) {
        return bases[target] + offset;
    }

    /** Returns the displacement of a {@code long} of a rank's memory. */
    public long word(int target, long index) {
        return at(target, index * Long.BYTES);
    }

    public long load(long index) {
        return memory.getAtIndex(JAVA_LONG_UNALIGNED, index);
    }

    long[] load(long index, int count) {
        return memory.asSlice(index * Long.BYTES, (long) count * Long.BYTES).toArray(JAVA_LONG_UNALIGNED);
    }

    void store(long index, long value) {
        memory.setAtIndex(JAVA_LONG_UNALIGNED, index, value);
    }

    void store(long index, long[] values) {
        MemorySegment.copy(values, 0, memory, JAVA_LONG_UNALIGNED, index * Long.BYTES, values.length);
    }

    /**
     * Orders all ranks' loads, stores and completed operations so far before all later ones. The call is collective.
     */
    void syncAll() {
        window.sync();
        world.barrier();
        window.sync();
    }

    /**
     * Runs operations under lock-all, after all ranks' earlier stores and before their later loads. The call is
     * collective.
     */
    public void epoch(Runnable operations) {
        SyncMode.LOCK_ALL.around(this, operations);
    }

    /** Sends an empty message. */
    void sendSignal(int target) {
        world.send(null, 0, BYTE, target, 0);
    }

    void hear(int source) {
        world.receive(null, 0, BYTE, source, 0);
    }
}
