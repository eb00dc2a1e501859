package io.oriel;

import io.oriel.datatype.Datatype;
import io.oriel.engine.DefaultEngine;
import io.oriel.epoch.AllowedAssertions;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.failure.JobFailure;
import io.oriel.group.RankGroup;
import io.oriel.peer.WindowPeer;
import io.oriel.rma.DynamicWindow;
import io.oriel.stats.WindowStats;
import io.oriel.window.WindowComponents;
import io.oriel.window.WindowFactory;
import io.oriel.window.WindowInfo;
import io.oriel.window.WindowLifecycle;
import io.oriel.window.WindowSpec;
import io.oriel.window.memory.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Memory that each rank of a team exposes, and that the other ranks read and update without a matching call by its
 * owner.
 *
 * {@snippet :
 * try (Window counts = Window.allocate(job.world(), 1024, Datatype.LONG);
 *         Epoch _ = counts.lockAll()) {
 *     long ticket = counts.fetchAndOp(1L, Op.SUM, 0, 0);
 *     counts.put(new long[] {ticket}, 0, 1 + job.world().rank());
 * }
 * }
 *
 * <p>Creating a window is collective over a team, and fails on all its ranks or on none. {@link WindowOperations} describes the operations, their buffers, their completion and their errors.
 *
 * <p><b>Threads.</b> Any number of threads may use a window at once. A thread that should wait only for its own
 * operations uses a {@linkplain #newContext context}. Epochs and locks belong to the rank, not to a
 * thread. If one thread ends the window, the calls that other threads have begun finish first, and their later calls
 * throw WIN. No call ends early on an interrupt, and every call leaves the interrupt flag set.
 */
public final class Window extends WindowOperations implements AutoCloseable {
    private static final Assertion[] NO_ASSERTIONS = {};

    private final DefaultEngine engine;
    private final JobFailure jobFailure;
    private final WindowComponents components;

    private final WindowLifecycle lifecycle;
    private final Attributes attributes = new Attributes(this);

    // These objects are created once, so that opening an epoch allocates nothing.
    private final Epoch unlockAll = this::unlockAll;
    private final Epoch complete = this::complete;

    private volatile WindowInfo windowInfo;
    private volatile ErrorHandler errorHandler = ErrorHandler.THROW;

    private Window(DefaultEngine engine, WindowLifecycle lifecycle) {
        super(lifecycle.components(), lifecycle.components().peers());
        this.engine = engine;
        jobFailure = engine.core().failure();
        this.lifecycle = lifecycle;
        components = lifecycle.components();

        windowInfo = components.info();

        peers.stats().open();
    }

    // Creating a window.

    /**
     * Creates a window in which this rank has {@code count} zeroed elements. Displacements count elements. This call is
     * collective.
     */
    public static Window allocate(Team team, long count, Datatype element) {
        return allocate(team, count, element, Map.of());
    }

    /** Does the same as {@link #allocate(Team, long, Datatype)}, with {@linkplain #info() info keys}. */
    public static Window allocate(Team team, long count, Datatype element, Map<String, String> info) {
        return createWindow("allocate", team, Flavor.ALLOCATE, info, () -> WindowSpec.ofElements(count, element));
    }

    /**
     * Creates a window of zeroed bytes. The size may be 0, and both the size and the unit may differ among the ranks.
     * This call is collective.
     *
     * @throws OrielException on every rank, if any rank has a wrong argument (SIZE, DISP, INFO_VALUE) or too little
     *     memory (NO_MEM)
     */
    public static Window allocate(Team team, long bytes, long displacementUnit, Map<String, String> info) {
        return createWindow("allocate", team, Flavor.ALLOCATE, info, () -> WindowSpec.ofBytes(bytes, displacementUnit));
    }

    /**
     * Does the same as {@link #allocateShared(Team, long, long, Map)}, but the size and displacements count elements.
     */
    public static Window allocateShared(Team team, long count, Datatype element) {
        return allocateShared(team, count, element, Map.of());
    }

    /** Does the same as {@link #allocateShared(Team, long, Datatype)}, with {@linkplain #info() info keys}. */
    public static Window allocateShared(Team team, long count, Datatype element, Map<String, String> info) {
        return createWindow("allocateShared", team, Flavor.SHARED, info, () -> WindowSpec.ofElements(count, element));
    }

    /**
     * Creates a window whose memory every rank can also load from and store to, through {@link #sharedMemory}. The
     * ranks' segments follow each other without gaps, unless all ranks set the info key {@code alloc_shared_noncontig}.
     * This call is collective.
     *
     * @throws OrielException RMA_SHARED if the ranks are not all on one node
     */
    public static Window allocateShared(Team team, long bytes, long displacementUnit, Map<String, String> info) {
        return createWindow(
                "allocateShared", team, Flavor.SHARED, info, () -> WindowSpec.ofBytes(bytes, displacementUnit));
    }

    /** Does the same as {@link #create(Team, MemorySegment, long, Map)}, but displacements count elements. */
    public static Window create(Team team, MemorySegment memory, Datatype element) {
        return create(team, memory, element, Map.of());
    }

    /** Does the same as {@link #create(Team, MemorySegment, Datatype)}, with {@linkplain #info() info keys}. */
    public static Window create(Team team, MemorySegment memory, Datatype element, Map<String, String> info) {
        return createWindow(
                "create",
                team,
                Flavor.CREATE,
                info,
                () -> WindowSpec.ofElements(0, element).withMemory(memory));
    }

    /**
     * Creates a window over the program's own memory. If that memory came from {@link #allocMem}, the window is as fast
     * as an allocated one. The window keeps the memory reachable, and keeps its arena from being closed. This call is
     * collective.
     *
     * @throws OrielException BASE if the memory is on the Java heap, is read-only, is closed, or belongs to a confined
     *     arena
     */
    public static Window create(Team team, MemorySegment memory, long displacementUnit, Map<String, String> info) {
        return createWindow(
                "create",
                team,
                Flavor.CREATE,
                info,
                () -> WindowSpec.ofBytes(0, displacementUnit).withMemory(memory));
    }

    /** Creates a window that has no memory until some is {@linkplain #attach attached}. This call is collective. */
    public static Window createDynamic(Team team) {
        return createDynamic(team, Map.of());
    }

    /** Does the same as {@link #createDynamic(Team)}, with {@linkplain #info() info keys}. */
    public static Window createDynamic(Team team, Map<String, String> info) {
        return createWindow("createDynamic", team, Flavor.DYNAMIC, info, () -> WindowSpec.ofBytes(0, 1));
    }

    /**
     * Allocates zeroed memory that the other ranks of this node can map. The memory is aligned to 64 bytes, and is
     * freed with the arena. This call does not communicate, and needs no job.
     *
     * @throws OrielException SIZE if the size is negative, or NO_MEM if there is too little memory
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

    /**
     * Returns this rank's memory in the window. The segment is empty in a dynamic window. If Oriel allocated the
     * memory, the segment is closed when the window ends.
     */
    public MemorySegment memory() {
        return query("memory", lifecycle::memory);
    }

    /**
     * Returns a rank's memory for loads and stores, or an empty segment if this process cannot map it.
     * {@link Team#PROC_NULL} stands for the lowest rank that has memory in the window. The segment is closed when the
     * window ends.
     *
     * @throws OrielException RMA_FLAVOR in a dynamic window
     */
    public MemorySegment sharedMemory(int rank) {
        return query("sharedMemory", () -> lifecycle.sharedMemory(rank));
    }

    /** Returns a rank's displacement unit, in bytes. */
    public long displacementUnit(int rank) {
        return query("displacementUnit", () -> peers.get(rank).unit());
    }

    /**
     * Exposes memory in a dynamic window. It returns the memory's address, which other ranks use as the displacement.
     * This call does not communicate.
     *
     * @throws OrielException RMA_ATTACH if the memory overlaps attached memory or {@link #create} would refuse it, or
     *     RMA_FLAVOR if the window is not dynamic
     */
    public long attach(MemorySegment memory) {
        runProtocol("attach", () -> {
            dynamic().attach(memory);
            if (listener != null) {
                listener.mapped(peers.group().rank(), memory.address(), memory.address(), memory.byteSize());
            }
        });
        return memory.address();
    }

    /**
     * Detaches the attached memory that starts at the same address as the segment. No rank accesses that memory after
     * this call has returned. The other ranks make no matching call.
     *
     * @throws OrielException BASE if no attached memory starts there, or RMA_FLAVOR if the window is not dynamic
     */
    public void detach(MemorySegment memory) {
        runProtocol("detach", () -> {
            dynamic().detach(memory);
            if (listener != null) {
                listener.detached(memory.address());
            }
        });
    }

    // Contexts.

    /**
     * Returns a new context, on which one thread can make operations that are independent of the other threads'. This call
     * does not communicate, and needs no epoch.
     */
    public WindowContext newContext() {
        return query(
                "newContext",
                () -> WindowContext.open(this, components, engine.windows().contextWorkers()));
    }

    // Active-target epochs.

    /**
     * Completes the operations that all ranks have made since the last fence, and opens an epoch if operations follow.
     * This call is collective.
     */
    public void fence() {
        fence(NO_ASSERTIONS);
    }

    /** Does the same as {@link #fence()}. It takes any assertions except {@link Assertion#NO_CHECK}. */
    public void fence(Assertion... assertions) {
        try {
            epochs.fence(AllowedAssertions.FENCE.check(assertions, Assertion.NO_SUCCEED));
        } catch (OrielException | Error e) {
            throw handleFailure("fence", e);
        }
    }

    /**
     * Opens an exposure epoch, in which the group's ranks may access this rank's window after their matching
     * {@link #start}. This call never waits.
     */
    public void post(Group origins) {
        post(origins, NO_ASSERTIONS);
    }

    /** Does the same as {@link #post(Group)}. It takes the assertions NO_CHECK, NO_PUT and NO_STORE. */
    public void post(Group origins, Assertion... assertions) {
        try {
            AllowedAssertions.POST.check(assertions, Assertion.NO_CHECK);
            epochs.post(RankGroup.of(origins));
        } catch (OrielException | Error e) {
            throw handleFailure("post", e);
        }
    }

    /**
     * Opens an access epoch on the group's ranks, which {@link #complete} ends. The first operation on each target
     * waits for that target's {@link #post}. On a shared window this call waits for all the posts itself.
     */
    public Epoch start(Group group) {
        return start(group, NO_ASSERTIONS);
    }

    /** Does the same as {@link #start(Group)}. It takes the assertion NO_CHECK. */
    public Epoch start(Group group, Assertion... assertions) {
        try {
            epochs.start(RankGroup.of(group), AllowedAssertions.ACCESS.check(assertions, Assertion.NO_CHECK));
            return complete;
        } catch (OrielException | Error e) {
            throw handleFailure("start", e);
        }
    }

    /**
     * Ends the epoch that {@link #start} opened. Its operations are then complete at this rank. They are complete at a
     * target once that target's {@link #await} has returned.
     */
    public void complete() {
        try {
            epochs.complete();
        } catch (OrielException | Error e) {
            throw handleFailure("complete", e);
        }
    }

    /**
     * Waits until each origin has called {@link #complete}, and ends the epoch that {@link #post} opened. This is
     * {@code MPI_Win_wait}.
     */
    public void await() {
        try {
            epochs.await();
        } catch (OrielException | Error e) {
            throw handleFailure("await", e);
        }
    }

    /**
     * Ends the epoch that {@link #post} opened and returns true, if all origins have completed. Otherwise it returns
     * false at once.
     */
    public boolean test() {
        try {
            return epochs.test();
        } catch (OrielException | Error e) {
            throw handleFailure("test", e);
        }
    }

    // Passive-target epochs.

    /**
     * Locks one rank's window, and opens an epoch on that rank, which {@link #unlock} ends. A rank may lock several
     * targets at once. Requests are served in order, so no waiter starves. A rank that already holds a lock on this
     * window overtakes earlier waiters only where waiting could deadlock.
     */
    public Epoch lock(LockType type, int rank) {
        return lock(type, rank, NO_ASSERTIONS);
    }

    /** Does the same as {@link #lock(LockType, int)}. It takes the assertion NO_CHECK. */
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
            Epoch unlock = target.lockEpoch();
            if (unlock == null) {
                unlock = () -> unlock(rank);
                target.setLockEpoch(unlock);
            }
            return unlock;
        } catch (OrielException | Error e) {
            throw handleFailure("lock", e);
        }
    }

    /** Completes the operations on a rank, both at the origin and at the target, and releases the lock. */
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

    /** Takes a shared lock on every rank, which {@link #unlockAll} releases. This call is not collective. */
    public Epoch lockAll() {
        return lockAll(NO_ASSERTIONS);
    }

    /** Does the same as {@link #lockAll()}. It takes the assertion NO_CHECK. */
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

    /** Completes all operations, both at the origin and at their targets, and ends the epoch of {@link #lockAll}. */
    public void unlockAll() {
        try {
            epochs.unlockAll();
        } catch (OrielException | Error e) {
            throw handleFailure("unlockAll", e);
        }
    }

    /**
     * Orders this thread's loads and stores of the window's memory, as a memory barrier does. It also drives progress,
     * so a loop that polls the window's memory should call it.
     */
    public void sync() {
        try {
            epochs.sync();
        } catch (OrielException | Error e) {
            throw handleFailure("sync", e);
        }
    }

    // Properties.

    /** Returns how the window got its memory. Every flavour has MPI's unified memory model. */
    public Flavor flavor() {
        return query("flavor", components::flavor);
    }

    /** Returns the window's ranks. */
    public Group group() {
        return query("group", peers::group);
    }

    /** Returns the name by which error messages and metrics refer to the window. A new window's name is empty. */
    public String name() {
        return query("name", peers.stats()::name);
    }

    /** Sets the window's name on this rank. */
    public void setName(String name) {
        run("setName", () -> peers.stats().rename(required(name, ErrorClass.ARG, "name")));
        if (listener != null) {
            listener.renamed();
        }
    }

    /**
     * Returns the value of each info key that Oriel knows. Oriel acts on {@code no_locks},
     * {@code alloc_shared_noncontig}, {@code mpi_minimum_memory_alignment}, and its own {@code oriel_integer_atomics},
     * {@code oriel_emulation} and {@code oriel_notification_counters}. The other keys only waive guarantees, which Oriel keeps all the same.
     */
    public Map<String, String> info() {
        return query("info", () -> windowInfo.asMap());
    }

    /**
     * Changes the given info keys on this rank. It ignores unknown keys, and keys that apply only when a window is
     * created.
     *
     * @throws OrielException INFO_VALUE if a value is not valid for its key
     */
    public synchronized void setInfo(Map<String, String> info) {
        run("setInfo", () -> windowInfo = windowInfo.with(info));
    }

    /** Returns the value that this rank has stored under a key. */
    public <T> Optional<T> attribute(AttributeKey<T> key) {
        return query("attribute", () -> attributes.get(key));
    }

    /** Stores a value under a key, after deleting any earlier value. */
    public <T> void setAttribute(AttributeKey<T> key, T value) {
        run("setAttribute", () -> attributes.set(key, value));
    }

    /** Deletes the value under a key, if there is one. */
    public void deleteAttribute(AttributeKey<?> key) {
        run("deleteAttribute", () -> attributes.delete(key));
    }

    /** Returns the handler of this window's errors on this rank. */
    public ErrorHandler errorHandler() {
        return query("errorHandler", () -> errorHandler);
    }

    /** Sets the handler of this window's errors on this rank. */
    public void setErrorHandler(ErrorHandler handler) {
        run("setErrorHandler", () -> errorHandler = required(handler, ErrorClass.ARG, "handler"));
    }

    // Ending a window.

    /**
     * Ends the window, and returns once every rank has ended it. It deletes the attributes, detaches all attached
     * memory, and releases the memory that Oriel allocated. This call is collective.
     *
     * @throws OrielException RMA_SYNC if an epoch is open, or BASE if another window exposes this window's memory
     */
    public void free() {
        end("free", lifecycle::free);
    }

    /**
     * Ends the window as {@link #free} does, but does not hang if it runs because of an exception. It has no effect on a
     * window that has ended.
     *
     * <p>If Oriel allocated the memory, this call returns at once, and the memory stays in place until the other ranks
     * have ended the window too. In a created or dynamic window the call waits for the other ranks, because the program
     * then gets its memory back. It stops waiting if one of those ranks turns out to be waiting for this rank in
     * another call.
     *
     * @throws OrielException as {@link #free} does. The window then stays open, until a later call or the job's end closes it
     */
    @Override
    public void close() {
        try {
            if (!lifecycle.isEnded() && !jobFailure.isSurvived()) {
                end("close", lifecycle::close);
            }
        } catch (OrielException e) {
            if (!jobFailure.isSurvived()) {
                throw e;
            }
        }
        if (jobFailure.isSurvived()) {
            attributes.clear();
            runProtocol("close", lifecycle::abandon);
        }
    }

    @Override
    public String toString() {
        return peers.stats().toString();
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

    /**
     * Runs a call that changes state which other threads or ranks depend on, so that an {@link Error} fails the job.
     */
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
            lifecycle.checkNotEnded();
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
     * Adds the rank, window and call to an exception, and passes it to the error handler. An {@link Error} can occur
     * between any two steps of a protocol, even while another rank's accumulate lock is held. So an {@code Error} fails
     * the job and is rethrown.
     */
    @Override
    OrielException handleFailure(String call, Throwable cause) {
        if (cause instanceof Error error) {
            jobFailure.record(error);
            if (jobFailure.isSurvived()) {
                jobFailure.awaitRevoked();
            }
            throw error;
        }

        OrielException reason = (OrielException) cause;
        engine.core().beforeThrowing(reason);
        // A call that was under way has found its connection broken, or its transport closed.
        boolean revoked = jobFailure.isSurvived()
                && (reason.errorClass() == ErrorClass.OTHER || reason.errorClass() == ErrorClass.PROC_FAILED);
        OrielException error =
                ErrorContext.prefix(peers.stats().errorContext(call), revoked ? jobFailure.toException() : reason);
        peers.stats().failed(error.errorClass());
        errorHandler.handle(this, error);
        return error;
    }

    WindowStats stats() {
        return peers.stats();
    }

    @SuppressWarnings("SystemOut") // The reason for an abort must be printed however logging is configured.
    void abort(OrielException error) {
        error.printStackTrace();
        engine.abort(error.errorClass().code());
    }
}
