package io.oriel;

import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.engine.DefaultEngine;
import io.oriel.epoch.AllowedAssertions;
import io.oriel.epoch.EpochState;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.failure.JobFailure;
import io.oriel.group.RankGroup;
import io.oriel.ops.Op;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.rma.AccumulateOps;
import io.oriel.rma.AtomicOps;
import io.oriel.rma.DynamicWindow;
import io.oriel.rma.ImplicitDatatype;
import io.oriel.rma.PutGet;
import io.oriel.rma.RmaDispatcher;
import io.oriel.rma.ShortAmProtocol;
import io.oriel.stats.WindowStats;
import io.oriel.window.WindowComponents;
import io.oriel.window.WindowFactory;
import io.oriel.window.WindowInfo;
import io.oriel.window.WindowLifecycle;
import io.oriel.window.WindowSpec;
import io.oriel.window.memory.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Memory that each rank of a team exposes, and that the others read and update without its taking part.
 *
 * {@snippet :
 * try (Window counts = Window.allocate(job.world(), 1024, Datatype.LONG);
 *         Epoch _ = counts.lockAll()) {
 *     long ticket = counts.fetchAndOp(1L, Op.SUM, 0, 0);
 *     counts.put(new long[] {ticket}, 0, 1 + job.world().rank());
 * }
 * }
 *
 * <p><b>Targets.</b> An operation names a {@code rank}, which may be this one or {@link Team#PROC_NULL}, and a
 * {@code displacement}, which counts that rank's displacement units.
 *
 * <p><b>Buffers</b> are {@link MemorySegment}s, primitive arrays or {@link Buffer}s; the last are taken from element 0 to
 * their capacity. A <em>full form</em> gives a count and datatype for each side: the signatures match, and the
 * destination may be longer. A <em>short form</em> takes a whole buffer, and a <em>scalar form</em> one value; their
 * Java type must suit what the window holds, unless that is bytes.
 *
 * <p><b>Completion.</b> An operation needs an epoch, opened by {@link #fence}, {@link #start}, {@link #lock} or
 * {@link #lockAll}. It is complete when the epoch ends or is flushed; until then, leave its buffers alone. Scalar forms
 * that return a value wait for it. Accumulates are atomic for each element, across all accumulate calls, and one
 * thread's apply in order. Puts and gets are unordered.
 *
 * <p><b>Errors.</b> A wrong call throws {@link OrielException}, writes nothing and leaves the window usable. An operation
 * that fails after its call has returned reports that through its request, or else at the next flush, unlock, fence or
 * complete that covers its target. An {@link Error}, such as a stack overflow inside an operation, ends the job.
 *
 * <p><b>Threads.</b> Any number may use a window at once. Epochs and locks belong to the rank, not to a thread. If one
 * thread ends the window, the calls that others have begun finish first, and their later calls throw WIN. No call ends
 * early on an interrupt, and each leaves the interrupt flag set.
 */
public final class Window implements AutoCloseable {
    private static final Assertion[] NO_ASSERTIONS = {};

    private final DefaultEngine engine;
    private final JobFailure jobFailure;
    private final WindowComponents components;
    private final PeerTable peers;
    private final EpochState epochs;

    private final PutGet putGet;
    private final AccumulateOps accumulateOps;
    private final AtomicOps atomicOps;
    private final ImplicitDatatype implicitType;
    private final WindowLifecycle lifecycle;
    private final Attributes attributes = new Attributes(this);

    // Made once, so that opening an epoch allocates nothing.
    private final Epoch unlockAll = this::unlockAll;
    private final Epoch complete = this::complete;
    private final @Nullable Epoch[] unlocks;

    private volatile WindowInfo windowInfo;
    private volatile ErrorHandler errorHandler = ErrorHandler.THROW;

    private Window(DefaultEngine engine, WindowLifecycle lifecycle) {
        this.engine = engine;
        jobFailure = engine.core().failure();
        this.lifecycle = lifecycle;
        components = lifecycle.components();
        peers = components.peers();
        epochs = components.epochs();
        RmaDispatcher dispatcher = components.dispatcher();
        ShortAmProtocol shortAm = new ShortAmProtocol(peers, components.mode());
        implicitType = new ImplicitDatatype(components.spec().element());
        putGet = new PutGet(peers, epochs, dispatcher, shortAm, implicitType);
        atomicOps = new AtomicOps(peers, epochs, dispatcher, shortAm, components.accumulator());
        accumulateOps = new AccumulateOps(peers, epochs, dispatcher, atomicOps, components.accumulator(), implicitType);
        windowInfo = components.info();
        unlocks = new Epoch[peers.group().size()];

        peers.stats().open();
    }

    // Creating. Each call is collective over the team, and fails on all its ranks or on none.

    /** Collective: creates a window of {@code count} zeroed elements here; displacements count elements. */
    public static Window allocate(Team team, long count, Datatype element) {
        return allocate(team, count, element, Map.of());
    }

    /** Collective: like {@link #allocate(Team, long, Datatype)}, with {@linkplain #info() info}. */
    public static Window allocate(Team team, long count, Datatype element, Map<String, String> info) {
        return createWindow("allocate", team, Flavor.ALLOCATE, info, () -> WindowSpec.ofElements(count, element));
    }

    /**
     * Collective: creates a window of zeroed bytes. Size, which may be 0, and unit may differ among the ranks.
     *
     * @throws OrielException on every rank, if any has a wrong argument (SIZE, DISP, INFO_VALUE) or too little memory
     */
    public static Window allocate(Team team, long bytes, long displacementUnit, Map<String, String> info) {
        return createWindow("allocate", team, Flavor.ALLOCATE, info, () -> WindowSpec.ofBytes(bytes, displacementUnit));
    }

    /** Collective: like {@link #allocateShared(Team, long, long, Map)}, in elements. */
    public static Window allocateShared(Team team, long count, Datatype element) {
        return allocateShared(team, count, element, Map.of());
    }

    /** Collective: like {@link #allocateShared(Team, long, long, Map)}, in elements. */
    public static Window allocateShared(Team team, long count, Datatype element, Map<String, String> info) {
        return createWindow("allocateShared", team, Flavor.SHARED, info, () -> WindowSpec.ofElements(count, element));
    }

    /**
     * Collective: allocates a window that every rank can also load and store, through {@link #sharedMemory}. Segments abut
     * in rank order, unless all ranks set {@code alloc_shared_noncontig}.
     *
     * @throws OrielException RMA_SHARED if the ranks are not on one node
     */
    public static Window allocateShared(Team team, long bytes, long displacementUnit, Map<String, String> info) {
        return createWindow(
                "allocateShared", team, Flavor.SHARED, info, () -> WindowSpec.ofBytes(bytes, displacementUnit));
    }

    /** Collective: like {@link #create(Team, MemorySegment, long, Map)}; displacements count elements. */
    public static Window create(Team team, MemorySegment memory, Datatype element) {
        return create(team, memory, element, Map.of());
    }

    /** Collective: like {@link #create(Team, MemorySegment, long, Map)}; displacements count elements. */
    public static Window create(Team team, MemorySegment memory, Datatype element, Map<String, String> info) {
        return createWindow(
                "create",
                team,
                Flavor.CREATE,
                info,
                () -> WindowSpec.ofElements(0, element).withMemory(memory));
    }

    /**
     * Collective: creates a window over the program's memory, which is as fast as an allocated one if the memory came from
     * {@link #allocMem}. The window keeps the memory reachable, and its arena from being closed.
     *
     * @throws OrielException BASE if the memory is on the heap, read-only, closed, or of a confined arena
     */
    public static Window create(Team team, MemorySegment memory, long displacementUnit, Map<String, String> info) {
        return createWindow(
                "create",
                team,
                Flavor.CREATE,
                info,
                () -> WindowSpec.ofBytes(0, displacementUnit).withMemory(memory));
    }

    /** Collective: creates a window with no memory until some is {@linkplain #attach attached}. */
    public static Window createDynamic(Team team) {
        return createDynamic(team, Map.of());
    }

    /** Collective: like {@link #createDynamic(Team)}, with {@linkplain #info() info}. */
    public static Window createDynamic(Team team, Map<String, String> info) {
        return createWindow("createDynamic", team, Flavor.DYNAMIC, info, () -> WindowSpec.ofBytes(0, 1));
    }

    /**
     * Returns zeroed memory, aligned to 64 bytes, that the ranks of this node can map, and that is freed with the arena.
     * Local; it needs no job.
     *
     * @throws OrielException SIZE, NO_MEM
     */
    public static MemorySegment allocMem(long bytes, Arena arena) {
        return SharedMemory.allocate(bytes, arena);
    }

    private static Window createWindow(
            String call,
            @Nullable Team team,
            Flavor flavor,
            @Nullable Map<String, String> info,
            Supplier<WindowSpec> spec) {
        if (team == null) {
            throw new OrielException(ErrorClass.COMM, "Window." + call + ": the team is null");
        }
        try {
            team.engine().checkOpen();
            var factory = new WindowFactory(team.engine().windows(), RankGroup.of(team.group()), flavor);
            return new Window(team.engine(), factory.create(team.host(), spec, info));
        } catch (OrielException e) {
            team.engine().stats().failed(null, e.errorClass());
            throw ErrorContext.prefix("rank " + team.rank() + ", " + ErrorContext.calledMethod("Window." + call), e);
        } catch (Error e) {
            team.engine().core().failure().record(e);
            throw e;
        }
    }

    // Memory.

    /** Returns this rank's memory; none in a dynamic window. If Oriel allocated it, it closes with the window. */
    public MemorySegment memory() {
        return query("memory", lifecycle::memory);
    }

    /**
     * Returns a rank's memory for loads and stores, or an empty segment if this process cannot map it.
     * {@link Team#PROC_NULL} stands for the lowest rank that has memory in the window. The segment closes with the window.
     *
     * @throws OrielException RMA_FLAVOR in a dynamic window
     */
    public MemorySegment sharedMemory(int rank) {
        return query("sharedMemory", () -> lifecycle.sharedMemory(rank));
    }

    /** Returns how many bytes a step of displacement is at a rank. */
    public long displacementUnit(int rank) {
        return query("displacementUnit", () -> peers.get(rank).unit());
    }

    /**
     * Exposes memory in a dynamic window, and returns its address, which is its displacement. Local.
     *
     * @throws OrielException RMA_ATTACH if it overlaps attached memory, or {@link #create} would refuse it; RMA_FLAVOR
     */
    public long attach(MemorySegment memory) {
        runProtocol("attach", () -> dynamic().attach(memory));
        return memory.address();
    }

    /**
     * Withdraws the attached memory that starts where the segment does. Local; no rank touches the memory afterwards.
     *
     * @throws OrielException BASE if there is none; RMA_FLAVOR
     */
    public void detach(MemorySegment memory) {
        runProtocol("detach", () -> dynamic().detach(memory));
    }

    // Put and get. Each operation catches for itself: a lambda would be allocated on the hot path.

    /** Copies from the origin buffer into a rank's window. */
    public void put(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        try {
            putGet.put(origin, count, type, rank, displacement, targetCount, targetType, null);
        } catch (OrielException | Error e) {
            throw handleFailure("put", e);
        }
    }

    /** Copies a whole buffer into a rank's window. */
    public void put(Object origin, int rank, long displacement) {
        try {
            putGet.put(origin, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("put", e);
        }
    }

    /** Copies from a rank's window into the result buffer. */
    public void get(
            @Nullable Object result,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        try {
            putGet.get(result, count, type, rank, displacement, targetCount, targetType, null);
        } catch (OrielException | Error e) {
            throw handleFailure("get", e);
        }
    }

    /** Fills a whole buffer from a rank's window. */
    public void get(Object result, int rank, long displacement) {
        try {
            putGet.get(result, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("get", e);
        }
    }

    /** Like {@link #put}; the request completes when the origin may be reused. */
    public Request rput(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        try {
            RmaRequest request = peers.newRequest(rank);
            putGet.put(origin, count, type, rank, displacement, targetCount, targetType, request);
            return peers.issue(request, "rput", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("rput", e);
        }
    }

    /** Like {@link #put}; the request completes when the origin may be reused. */
    public Request rput(Object origin, int rank, long displacement) {
        try {
            RmaRequest request = peers.newRequest(rank);
            putGet.put(origin, rank, displacement, request);
            return peers.issue(request, "rput", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("rput", e);
        }
    }

    /** Like {@link #get}; the request completes when the data has arrived. */
    public Request rget(
            @Nullable Object result,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        try {
            RmaRequest request = peers.newRequest(rank);
            putGet.get(result, count, type, rank, displacement, targetCount, targetType, request);
            return peers.issue(request, "rget", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rget", e);
        }
    }

    /** Like {@link #get}; the request completes when the data has arrived. */
    public Request rget(Object result, int rank, long displacement) {
        try {
            RmaRequest request = peers.newRequest(rank);
            putGet.get(result, rank, displacement, request);
            return peers.issue(request, "rget", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rget", e);
        }
    }

    /** Puts one {@code int}. */
    public void putInt(int value, int rank, long displacement) {
        store("putInt", PredefinedType.INT, value, rank, displacement);
    }

    /** Puts one {@code long}. */
    public void putLong(long value, int rank, long displacement) {
        store("putLong", PredefinedType.LONG, value, rank, displacement);
    }

    /** Puts one {@code double}. */
    public void putDouble(double value, int rank, long displacement) {
        store("putDouble", PredefinedType.DOUBLE, Double.doubleToRawLongBits(value), rank, displacement);
    }

    /** Gets one {@code int}, and waits for it. Not atomic: for that, fetch with {@link Op#NO_OP}. */
    public int getInt(int rank, long displacement) {
        return (int) load("getInt", PredefinedType.INT, rank, displacement);
    }

    /** Gets one {@code long}, and waits for it. Not atomic: for that, fetch with {@link Op#NO_OP}. */
    public long getLong(int rank, long displacement) {
        return load("getLong", PredefinedType.LONG, rank, displacement);
    }

    /** Gets one {@code double}, and waits for it. Not atomic: for that, fetch with {@link Op#NO_OP}. */
    public double getDouble(int rank, long displacement) {
        return Double.longBitsToDouble(load("getDouble", PredefinedType.DOUBLE, rank, displacement));
    }

    // Accumulates. All of a call's types are built from one predefined type.

    /** Combines the origin's elements into a rank's window: target = target op origin. */
    public void accumulate(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op) {
        try {
            accumulateOps.accumulate(origin, count, type, rank, displacement, targetCount, targetType, op, null);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulate", e);
        }
    }

    /** Combines a whole buffer into a rank's window. */
    public void accumulate(Object origin, Op op, int rank, long displacement) {
        try {
            accumulateOps.accumulate(origin, op, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulate", e);
        }
    }

    /** Combines one {@code int} into a rank's window. */
    public void accumulate(int operand, Op op, int rank, long displacement) {
        update(PredefinedType.INT, operand, op, rank, displacement);
    }

    /** Combines one {@code long} into a rank's window. */
    public void accumulate(long operand, Op op, int rank, long displacement) {
        update(PredefinedType.LONG, operand, op, rank, displacement);
    }

    /** Combines one {@code double} into a rank's window. */
    public void accumulate(double operand, Op op, int rank, long displacement) {
        update(PredefinedType.DOUBLE, Double.doubleToRawLongBits(operand), op, rank, displacement);
    }

    /** Like {@link #accumulate}; the request completes when the origin may be reused. */
    public Request raccumulate(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op) {
        try {
            RmaRequest request = peers.newRequest(rank);
            accumulateOps.accumulate(origin, count, type, rank, displacement, targetCount, targetType, op, request);
            return peers.issue(request, "raccumulate", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("raccumulate", e);
        }
    }

    /** Like {@link #accumulate}; the request completes when the origin may be reused. */
    public Request raccumulate(Object origin, Op op, int rank, long displacement) {
        try {
            RmaRequest request = peers.newRequest(rank);
            accumulateOps.accumulate(origin, op, rank, displacement, request);
            return peers.issue(request, "raccumulate", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("raccumulate", e);
        }
    }

    /**
     * Accumulates target += factor × origin, for integer, floating and complex types. The origin is not changed.
     *
     * @param factor a {@link Number}, or a buffer that starts with one element of the type, such as a complex one
     */
    public void accumulateScaled(
            Object factor,
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        try {
            accumulateOps.addScaled(factor, origin, count, type, rank, displacement, targetCount, targetType);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulateScaled", e);
        }
    }

    /** Accumulates target += factor × origin, for a whole buffer. */
    public void accumulateScaled(Object factor, Object origin, int rank, long displacement) {
        try {
            accumulateOps.addScaled(factor, origin, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulateScaled", e);
        }
    }

    /** Accumulates, and fetches each element as it was just before. {@link Op#NO_OP} ignores the three origin arguments. */
    public void getAccumulate(
            @Nullable Object origin,
            long count,
            @Nullable Datatype type,
            @Nullable Object result,
            long resultCount,
            Datatype resultType,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op) {
        try {
            accumulateOps.getAccumulate(
                    origin,
                    count,
                    type,
                    result,
                    resultCount,
                    resultType,
                    rank,
                    displacement,
                    targetCount,
                    targetType,
                    op,
                    null);
        } catch (OrielException | Error e) {
            throw handleFailure("getAccumulate", e);
        }
    }

    /** Accumulates, and fetches as many elements as fill the result. {@link Op#NO_OP} ignores the origin. */
    public void getAccumulate(@Nullable Object origin, Object result, Op op, int rank, long displacement) {
        try {
            accumulateOps.getAccumulate(origin, result, op, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("getAccumulate", e);
        }
    }

    /** Like {@link #getAccumulate}; the request completes when the result has arrived. */
    public Request rgetAccumulate(
            @Nullable Object origin,
            long count,
            @Nullable Datatype type,
            @Nullable Object result,
            long resultCount,
            Datatype resultType,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op) {
        try {
            RmaRequest request = peers.newRequest(rank);
            accumulateOps.getAccumulate(
                    origin,
                    count,
                    type,
                    result,
                    resultCount,
                    resultType,
                    rank,
                    displacement,
                    targetCount,
                    targetType,
                    op,
                    request);
            return peers.issue(request, "rgetAccumulate", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rgetAccumulate", e);
        }
    }

    /** Like {@link #getAccumulate}; the request completes when the result has arrived. */
    public Request rgetAccumulate(@Nullable Object origin, Object result, Op op, int rank, long displacement) {
        try {
            RmaRequest request = peers.newRequest(rank);
            accumulateOps.getAccumulate(origin, result, op, rank, displacement, request);
            return peers.issue(request, "rgetAccumulate", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rgetAccumulate", e);
        }
    }

    /** Like {@link #getAccumulate}, for one element of a predefined type. */
    public void fetchAndOp(@Nullable Object origin, Object result, Datatype type, int rank, long displacement, Op op) {
        try {
            accumulateOps.fetchAndOp(origin, result, type, rank, displacement, op);
        } catch (OrielException | Error e) {
            throw handleFailure("fetchAndOp", e);
        }
    }

    /** Updates one {@code int} atomically, and returns its old value. */
    public int fetchAndOp(int operand, Op op, int rank, long displacement) {
        return (int) exchange(PredefinedType.INT, operand, op, rank, displacement);
    }

    /** Updates one {@code long} atomically, and returns its old value. */
    public long fetchAndOp(long operand, Op op, int rank, long displacement) {
        return exchange(PredefinedType.LONG, operand, op, rank, displacement);
    }

    /** Updates one {@code double} atomically, and returns its old value. */
    public double fetchAndOp(double operand, Op op, int rank, long displacement) {
        long bits = Double.doubleToRawLongBits(operand);
        return Double.longBitsToDouble(exchange(PredefinedType.DOUBLE, bits, op, rank, displacement));
    }

    /** Replaces one integer, boolean or byte by the origin's if it equals {@code compare}'s, and fetches the old one. */
    public void compareAndSwap(
            Object origin, Object compare, Object result, Datatype type, int rank, long displacement) {
        try {
            atomicOps.compareAndSwap(origin, compare, result, type, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("compareAndSwap", e);
        }
    }

    /**
     * Replaces one {@code int} if it is as expected, and returns its old value either way. The expected value comes first,
     * as in Java's own atomics; in the form with buffers it comes second, as in MPI.
     */
    public int compareAndSwap(int expected, int value, int rank, long displacement) {
        return (int) swap(PredefinedType.INT, expected, value, rank, displacement);
    }

    /** Like {@link #compareAndSwap(int, int, int, long)}, for one {@code long}. */
    public long compareAndSwap(long expected, long value, int rank, long displacement) {
        return swap(PredefinedType.LONG, expected, value, rank, displacement);
    }

    // Active-target epochs.

    /** Collective: completes all ranks' operations since the last fence, and opens an epoch if operations follow. */
    public void fence() {
        fence(NO_ASSERTIONS);
    }

    /** Collective: like {@link #fence()}, with any assertions but {@link Assertion#NO_CHECK}. */
    public void fence(Assertion... assertions) {
        try {
            epochs.fence(AllowedAssertions.FENCE.check(assertions, Assertion.NO_SUCCEED));
        } catch (OrielException | Error e) {
            throw handleFailure("fence", e);
        }
    }

    /** Lets the group's ranks, each after its matching {@link #start}, access this one's window. Never waits. */
    public void post(Group origins) {
        post(origins, NO_ASSERTIONS);
    }

    /** Like {@link #post(Group)}, with NO_CHECK, NO_PUT or NO_STORE. */
    public void post(Group origins, Assertion... assertions) {
        try {
            AllowedAssertions.POST.check(assertions, Assertion.NO_CHECK);
            epochs.post(RankGroup.of(origins));
        } catch (OrielException | Error e) {
            throw handleFailure("post", e);
        }
    }

    /**
     * Opens an epoch on the group's ranks, which {@link #complete} ends. The first operation on each waits for its
     * {@link #post}; on a shared window, this call does.
     */
    public Epoch start(Group group) {
        return start(group, NO_ASSERTIONS);
    }

    /** Like {@link #start(Group)}, with NO_CHECK. */
    public Epoch start(Group group, Assertion... assertions) {
        try {
            epochs.start(RankGroup.of(group), AllowedAssertions.ACCESS.check(assertions, Assertion.NO_CHECK));
            return complete;
        } catch (OrielException | Error e) {
            throw handleFailure("start", e);
        }
    }

    /** Ends the epoch of {@link #start}: its operations are complete here, and at a target once that has waited. */
    public void complete() {
        try {
            epochs.complete();
        } catch (OrielException | Error e) {
            throw handleFailure("complete", e);
        }
    }

    /** Ends the epoch of {@link #post}, once each origin has completed. This is MPI's wait. */
    public void await() {
        try {
            epochs.await();
        } catch (OrielException | Error e) {
            throw handleFailure("await", e);
        }
    }

    /** Ends the epoch of {@link #post} and returns true, if that needs no waiting. */
    public boolean test() {
        try {
            return epochs.test();
        } catch (OrielException | Error e) {
            throw handleFailure("test", e);
        }
    }

    // Passive-target epochs.

    /**
     * Locks one rank's window, and opens an epoch on it that {@link #unlock} ends. Several ranks may be locked at once. No
     * waiter starves. A rank that holds a lock on this window passes earlier waiters only where waiting could deadlock.
     */
    public Epoch lock(LockType type, int rank) {
        return lock(type, rank, NO_ASSERTIONS);
    }

    /** Like {@link #lock(LockType, int)}, with NO_CHECK. */
    public Epoch lock(LockType type, int rank, Assertion... assertions) {
        try {
            boolean exclusive = required(type, ErrorClass.LOCKTYPE, "lock type") == LockType.EXCLUSIVE;
            boolean noCheck = AllowedAssertions.ACCESS.check(assertions, Assertion.NO_CHECK);
            windowInfo.checkLocksAllowed();
            WindowPeer target = peers.getUnlessProcNull(rank);
            if (target == null) {
                return () -> {};
            }
            epochs.lock(target, exclusive, noCheck);
            Epoch unlock = unlocks[rank];
            if (unlock == null) {
                unlock = () -> unlock(rank);
                unlocks[rank] = unlock;
            }
            return unlock;
        } catch (OrielException | Error e) {
            throw handleFailure("lock", e);
        }
    }

    /** Completes the operations on a rank, here and there, and gives up its lock. */
    public void unlock(int rank) {
        try {
            WindowPeer target = peers.getUnlessProcNull(rank);
            if (target != null) {
                epochs.unlock(target);
            }
        } catch (OrielException | Error e) {
            throw handleFailure("unlock", e);
        }
    }

    /** Takes a shared lock on every rank, until {@link #unlockAll}. Not collective. */
    public Epoch lockAll() {
        return lockAll(NO_ASSERTIONS);
    }

    /** Like {@link #lockAll()}, with NO_CHECK. */
    public Epoch lockAll(Assertion... assertions) {
        try {
            boolean noCheck = AllowedAssertions.ACCESS.check(assertions, Assertion.NO_CHECK);
            windowInfo.checkLocksAllowed();
            epochs.lockAll(noCheck);
            return unlockAll;
        } catch (OrielException | Error e) {
            throw handleFailure("lockAll", e);
        }
    }

    /** Completes all operations, here and at their targets, and ends the epoch of {@link #lockAll}. */
    public void unlockAll() {
        try {
            epochs.unlockAll();
        } catch (OrielException | Error e) {
            throw handleFailure("unlockAll", e);
        }
    }

    /** Completes the operations so far on a rank, here and there. The epoch goes on. */
    public void flush(int rank) {
        flush(rank, false);
    }

    /** Like {@link #flush}, for every rank. */
    public void flushAll() {
        flushAll(false);
    }

    /** Completes the operations so far on a rank here only: origins may be reused, and results have arrived. */
    public void flushLocal(int rank) {
        flush(rank, true);
    }

    /** Like {@link #flushLocal}, for every rank. */
    public void flushLocalAll() {
        flushAll(true);
    }

    /** Orders this thread's loads and stores of the window's memory: a memory barrier. Call it in a loop that polls. */
    public void sync() {
        try {
            epochs.sync();
        } catch (OrielException | Error e) {
            throw handleFailure("sync", e);
        }
    }

    // Properties.

    /** Returns how the window got its memory. The memory model is always MPI's unified one. */
    public Flavor flavor() {
        return query("flavor", components::flavor);
    }

    /** Returns the window's ranks. */
    public Group group() {
        return query("group", peers::group);
    }

    /** Returns the name that messages use for the window; at first empty. */
    public String name() {
        return query("name", peers.stats()::name);
    }

    /** Names the window, on this rank. */
    public void setName(String name) {
        run("setName", () -> peers.stats().rename(required(name, ErrorClass.ARG, "name")));
    }

    /**
     * Returns the value of each info key that Oriel knows. It acts on {@code no_locks}, {@code alloc_shared_noncontig},
     * {@code mpi_minimum_memory_alignment}, and its own {@code oriel_integer_atomics} and {@code oriel_emulation}; the
     * others waive guarantees that it gives anyway.
     */
    public Map<String, String> info() {
        return query("info", () -> windowInfo.asMap());
    }

    /**
     * Changes the keys that the info mentions, on this rank. It ignores unknown keys, and those about creation.
     *
     * @throws OrielException INFO_VALUE
     */
    public synchronized void setInfo(Map<String, String> info) {
        run("setInfo", () -> windowInfo = windowInfo.with(info));
    }

    /** Returns the value that this rank keeps under a key. */
    public <T> Optional<T> attribute(AttributeKey<T> key) {
        return query("attribute", () -> attributes.get(key));
    }

    /** Keeps a value under a key, after deleting any earlier one. */
    public <T> void setAttribute(AttributeKey<T> key, T value) {
        run("setAttribute", () -> attributes.set(key, value));
    }

    /** Deletes the value under a key, if there is one. */
    public void deleteAttribute(AttributeKey<?> key) {
        run("deleteAttribute", () -> attributes.delete(key));
    }

    /** Returns what sees this window's errors. */
    public ErrorHandler errorHandler() {
        return query("errorHandler", () -> errorHandler);
    }

    /** Sets what sees this window's errors on this rank. */
    public void setErrorHandler(ErrorHandler handler) {
        run("setErrorHandler", () -> errorHandler = required(handler, ErrorClass.ARG, "handler"));
    }

    // Ending.

    /**
     * Collective: ends the window, and returns once every rank has. It deletes the attributes, detaches what is attached
     * and releases what Oriel allocated.
     *
     * @throws OrielException RMA_SYNC if an epoch is open; BASE if another window exposes this one's memory
     */
    public void free() {
        end("free", lifecycle::free);
    }

    /**
     * Like {@link #free}, but safe while an exception unwinds, and without effect on a window that has ended. It leaves
     * allocated memory in place for the other ranks and returns at once. In a created or dynamic window it waits for them,
     * unless one of them turns out to be waiting for this rank in another call.
     */
    @Override
    public void close() {
        if (!peers.isFreed()) {
            end("close", lifecycle::close);
        }
    }

    @Override
    public String toString() {
        return peers.stats().toString();
    }

    private void store(String call, PredefinedType javaType, long bits, int rank, long displacement) {
        try {
            putGet.store(javaType, bits, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure(call, e);
        }
    }

    private long load(String call, PredefinedType javaType, int rank, long displacement) {
        try {
            return putGet.load(javaType, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure(call, e);
        }
    }

    private void update(PredefinedType javaType, long operand, Op op, int rank, long displacement) {
        try {
            atomicOps.accumulate(operand, implicitType.scalar(javaType), op, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulate", e);
        }
    }

    private long exchange(PredefinedType javaType, long operand, Op op, int rank, long displacement) {
        try {
            return atomicOps.fetchAndOp(operand, implicitType.scalar(javaType), op, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("fetchAndOp", e);
        }
    }

    private long swap(PredefinedType javaType, long expected, long value, int rank, long displacement) {
        try {
            return atomicOps.compareAndSwap(expected, value, implicitType.scalar(javaType), rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("compareAndSwap", e);
        }
    }

    private void flush(int rank, boolean local) {
        if (epochs.tryFlushMapped(rank)) {
            return;
        }
        try {
            WindowPeer target = peers.getUnlessProcNull(rank);
            if (target != null) {
                epochs.flush(target, local);
            }
        } catch (OrielException | Error e) {
            throw handleFailure(local ? "flushLocal" : "flush", e);
        }
    }

    private void flushAll(boolean local) {
        try {
            epochs.flushAll(local);
        } catch (OrielException | Error e) {
            throw handleFailure(local ? "flushLocalAll" : "flushAll", e);
        }
    }

    private DynamicWindow dynamic() {
        peers.checkLive();
        DynamicWindow dynamic = components.dynamic();
        if (dynamic == null) {
            throw new OrielException(
                    ErrorClass.RMA_FLAVOR, "the window's flavor is " + components.flavor() + ", not DYNAMIC");
        }
        return dynamic;
    }

    private void end(String call, Runnable ending) {
        runProtocol(call, epochs::checkAllClosed);
        attributes.clear();
        runProtocol(call, ending);
    }

    /** Runs a call that changes what other threads or ranks depend on. */
    private void runProtocol(String call, Runnable action) {
        try {
            action.run();
        } catch (OrielException | Error e) {
            throw handleFailure(call, e);
        }
    }

    private void run(String call, Runnable action) {
        query(call, () -> {
            action.run();
            return this;
        });
    }

    private <T> T query(String call, Supplier<T> action) {
        try {
            peers.checkLive();
            return action.get();
        } catch (OrielException e) {
            throw handleFailure(call, e);
        }
    }

    private static <T> T required(@Nullable T argument, ErrorClass errorClass, String what) {
        if (argument == null) {
            throw new OrielException(errorClass, "the " + what + " is null");
        }
        return argument;
    }

    /**
     * Says where an error happened, and shows it to the handler. An {@link Error} can strike between any two steps of a
     * protocol, even with another rank's accumulate lock held, so it fails the job and is thrown on.
     */
    private OrielException handleFailure(String call, Throwable cause) {
        if (cause instanceof Error error) {
            jobFailure.record(error);
            throw error;
        }
        return reportError(call, (OrielException) cause);
    }

    private OrielException reportError(String call, OrielException cause) {
        engine.core().awaitRmaIfFailed();
        OrielException error = ErrorContext.prefix(peers.stats().errorContext(call), cause);
        peers.stats().failed(error.errorClass());
        errorHandler.handle(this, error);
        return error;
    }

    WindowStats stats() {
        return peers.stats();
    }

    @SuppressWarnings("SystemOut") // The job's last words must not depend on how logging is set up.
    void abort(OrielException error) {
        error.printStackTrace();
        engine.abort(error.errorClass().code());
    }
}
