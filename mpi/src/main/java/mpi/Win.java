package mpi;

import io.oriel.Team;
import io.oriel.Window;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A window, which is memory that each rank of a communicator exposes to the others. {@link Window} describes the rules.
 *
 * <p>An operation needs an epoch, and is complete when the epoch ends or is flushed. Its buffers may be on the heap.
 * Puts, gets and accumulates with REPLACE or NO_OP move bytes, so their two types need not match. A destination may be
 * longer than the data, but never shorter. A synchronisation call's assertions are 0, or some of the {@code MPI.MODE_NO} constants joined by {@code |}.
 */
// Each operation and synchronisation call has its own try block, because a shared helper would allocate a lambda on the
// hot path.
public final class Win implements Freeable {
    /** This constant exists for programs written against the former bindings. No method takes or returns it. */
    public static final int WIN_NULL = 0;

    /** Makes the allocating constructor give each rank memory of its own. */
    public static final int FLAVOR_PRIVATE = 0;

    /** Makes the allocating constructor create a shared window, whose ranks are on one node. */
    public static final int FLAVOR_SHARED = 1;

    private final long declaredBytes;
    private final Keyvals attributes = new Keyvals(Win.class);
    private volatile Errhandler handler = MPI.ERRORS_ARE_FATAL;
    private final Supplier<Errhandler> currentHandler = this::handler;

    /** This field is null once the window is freed, so that the handle no longer keeps the memory alive. */
    private @Nullable Window window;

    /**
     * Creates a window over a direct buffer, and keeps the buffer alive. This call is collective. The size and the
     * displacement unit count elements of the buffer's type. If the size is larger than the capacity, the window covers
     * the whole buffer.
     */
    public Win(Buffer base, int size, int displacementUnit, Info info, Comm comm) throws MPIException {
        long element = BaseType.bytesPerElement(base);
        declaredBytes = size * element;
        window = create(comm, info, () -> {
            MemorySegment memory = exposed(base, size, ErrorClass.BASE);
            return (team, keys) -> Window.create(team, memory, displacementUnit * element, keys);
        });
    }

    /**
     * Creates a window of new zeroed memory, which {@link #getBuffer} returns. This call is collective.
     *
     * @param base a buffer whose element type the size and the displacement unit count, or null for bytes. Its memory
     *     is not used.
     * @param flavor {@link #FLAVOR_PRIVATE}, or {@link #FLAVOR_SHARED} for memory that every rank can load and store
     */
    public Win(int size, int displacementUnit, Info info, Comm comm, @Nullable Buffer base, int flavor)
            throws MPIException {
        this((long) size, displacementUnit, info, comm, base, flavor);
    }

    /** Creates a window of new zeroed memory, as the other such constructor does, but takes a {@code long} size. */
    public Win(long size, int displacementUnit, Info info, Comm comm, @Nullable Buffer base, int flavor)
            throws MPIException {
        long element = BaseType.bytesPerElement(base);
        long unit = displacementUnit * element;
        declaredBytes = size * element;
        window = create(comm, info, () -> {
            checkSize(size, element);
            return WinFlags.isShared(flavor)
                    ? (team, keys) -> Window.allocateShared(team, size * element, unit, keys)
                    : (team, keys) -> Window.allocate(team, size * element, unit, keys);
        });
    }

    /**
     * Creates a dynamic window, whose displacements are {@linkplain MPI#getAddress addresses}. This call is collective.
     */
    public Win(Info info, Comm comm) throws MPIException {
        declaredBytes = 0;
        window = create(comm, info, () -> Window::createDynamic);
    }

    // Memory.

    /**
     * Attaches {@code size} elements of a direct buffer to a dynamic window, or the whole buffer if it is shorter. This
     * call is local.
     */
    public void attach(Buffer base, int size) throws MPIException {
        run(live -> live.attach(exposed(base, size, ErrorClass.RMA_ATTACH)));
    }

    /** Detaches the attached memory that starts where the buffer does. This call is local. */
    public void detach(Buffer base) throws MPIException {
        run(live -> live.detach(MPI.direct(base, ErrorClass.BASE)));
    }

    /**
     * Returns this rank's window memory for loads and stores, in native byte order. If the window allocated the memory,
     * an access after {@link #free} throws. For a window of more than 2 GiB, use {@link Window#memory}.
     */
    public ByteBuffer getBuffer() throws MPIException {
        return call(live -> view(live.memory()));
    }

    /**
     * Works like {@link #getBuffer} for any rank's memory. The result is empty if this process cannot map that memory.
     * For {@link MPI#PROC_NULL}, it is the memory of the lowest rank that has any.
     */
    public ByteBuffer sharedQuery(int rank) throws MPIException {
        return call(live -> view(live.sharedMemory(rank)));
    }

    /**
     * Returns the window behind this handle. The two share their memory and epochs. Calls on the result ignore this
     * handle's error handler.
     */
    public Window getWindow() throws MPIException {
        return call(live -> live);
    }

    // Operations.

    /** Copies from the origin buffer into a rank's window. */
    public void put(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        put(origin, count, type, rank, (long) displacement, targetCount, targetType);
    }

    /** Works like the other {@code put}, but takes a {@code long} displacement. */
    public void put(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        try {
            boolean typed = Datatype.haveSameElements(type, count, targetType, targetCount);
            window().put(
                            origin,
                            count,
                            Datatype.of(type, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Copies from a rank's window into the result buffer. */
    public void get(
            @Nullable Buffer result,
            int count,
            Datatype type,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        get(result, count, type, rank, (long) displacement, targetCount, targetType);
    }

    /** Works like the other {@code get}, but takes a {@code long} displacement. */
    public void get(
            @Nullable Buffer result,
            int count,
            Datatype type,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        try {
            boolean typed = Datatype.haveSameElements(type, count, targetType, targetCount);
            window().get(
                            result,
                            count,
                            Datatype.of(type, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Combines the origin's elements into a rank's window. Each element is updated atomically. */
    public void accumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        accumulate(origin, count, type, rank, (long) displacement, targetCount, targetType, op);
    }

    /** Works like the other {@code accumulate}, but takes a {@code long} displacement. */
    public void accumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        try {
            boolean typed = isTyped(op, type, targetType, targetType);
            window().accumulate(
                            origin,
                            count,
                            Datatype.of(type, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed),
                            Op.forAccumulate(op));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /**
     * Accumulates, and fetches the value that each element had just before. With NO_OP, the three origin arguments are
     * ignored.
     */
    public void getAccumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            @Nullable Buffer result,
            int resultCount,
            Datatype resultType,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        getAccumulate(
                origin,
                count,
                type,
                result,
                resultCount,
                resultType,
                rank,
                (long) displacement,
                targetCount,
                targetType,
                op);
    }

    /** Works like the other {@code getAccumulate}, but takes a {@code long} displacement. */
    public void getAccumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            @Nullable Buffer result,
            int resultCount,
            Datatype resultType,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        try {
            boolean typed = isTyped(op, type, resultType, targetType);
            window().getAccumulate(
                            origin,
                            count,
                            originType(op, type, typed),
                            result,
                            resultCount,
                            Datatype.of(resultType, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed),
                            Op.forAccumulate(op));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Works like {@code getAccumulate} for one element of a predefined type. */
    public void fetchAndOp(@Nullable Buffer origin, Buffer result, Datatype type, int rank, int displacement, Op op)
            throws MPIException {
        fetchAndOp(origin, result, type, rank, (long) displacement, op);
    }

    /** Works like the other {@code fetchAndOp}, but takes a {@code long} displacement. */
    public void fetchAndOp(@Nullable Buffer origin, Buffer result, Datatype type, int rank, long displacement, Op op)
            throws MPIException {
        try {
            window().fetchAndOp(origin, result, Datatype.of(type), rank, displacement, Op.forAccumulate(op));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Replaces one integer with the origin's if it equals that of {@code compare}, and fetches the old value. */
    public void compareAndSwap(Buffer origin, Buffer compare, Buffer result, Datatype type, int rank, int displacement)
            throws MPIException {
        compareAndSwap(origin, compare, result, type, rank, (long) displacement);
    }

    /** Works like the other {@code compareAndSwap}, but takes a {@code long} displacement. */
    public void compareAndSwap(Buffer origin, Buffer compare, Buffer result, Datatype type, int rank, long displacement)
            throws MPIException {
        try {
            window().compareAndSwap(origin, compare, result, Datatype.of(type), rank, displacement);
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Works like {@code put}, and returns a request that completes when the origin buffer may be reused. */
    public Request rPut(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        return rPut(origin, count, type, rank, (long) displacement, targetCount, targetType);
    }

    /** Works like the other {@code rPut}, but takes a {@code long} displacement. */
    public Request rPut(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        try {
            boolean typed = Datatype.haveSameElements(type, count, targetType, targetCount);
            return request(window().rput(
                            origin,
                            count,
                            Datatype.of(type, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed)));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Works like {@code get}, and returns a request that completes when the data has arrived. */
    public Request rGet(
            @Nullable Buffer result,
            int count,
            Datatype type,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        return rGet(result, count, type, rank, (long) displacement, targetCount, targetType);
    }

    /** Works like the other {@code rGet}, but takes a {@code long} displacement. */
    public Request rGet(
            @Nullable Buffer result,
            int count,
            Datatype type,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        try {
            boolean typed = Datatype.haveSameElements(type, count, targetType, targetCount);
            return request(window().rget(
                            result,
                            count,
                            Datatype.of(type, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed)));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Works like {@code accumulate}, and returns a request that completes when the origin buffer may be reused. */
    public Request rAccumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        return rAccumulate(origin, count, type, rank, (long) displacement, targetCount, targetType, op);
    }

    /** Works like the other {@code rAccumulate}, but takes a {@code long} displacement. */
    public Request rAccumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        try {
            boolean typed = isTyped(op, type, targetType, targetType);
            return request(window().raccumulate(
                            origin,
                            count,
                            Datatype.of(type, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed),
                            Op.forAccumulate(op)));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Works like {@code getAccumulate}, and returns a request that completes when the result has arrived. */
    public Request rGetAccumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            @Nullable Buffer result,
            int resultCount,
            Datatype resultType,
            int rank,
            int displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        return rGetAccumulate(
                origin,
                count,
                type,
                result,
                resultCount,
                resultType,
                rank,
                (long) displacement,
                targetCount,
                targetType,
                op);
    }

    /** Works like the other {@code rGetAccumulate}, but takes a {@code long} displacement. */
    public Request rGetAccumulate(
            @Nullable Buffer origin,
            int count,
            Datatype type,
            @Nullable Buffer result,
            int resultCount,
            Datatype resultType,
            int rank,
            long displacement,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        try {
            boolean typed = isTyped(op, type, resultType, targetType);
            return request(window().rgetAccumulate(
                            origin,
                            count,
                            originType(op, type, typed),
                            result,
                            resultCount,
                            Datatype.of(resultType, typed),
                            rank,
                            displacement,
                            targetCount,
                            Datatype.of(targetType, typed),
                            Op.forAccumulate(op)));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    // Synchronisation.

    /**
     * Completes the operations of all ranks since the last fence, and opens an epoch if operations follow. This call is
     * collective.
     */
    public void fence(int assertions) throws MPIException {
        try {
            window().fence(WinFlags.assertions(assertions));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /**
     * Opens an exposure epoch, in which the group's ranks may access this rank's window until {@link #waitFor}. It
     * never waits.
     */
    public void post(Group origins, int assertions) throws MPIException {
        try {
            window().post(Group.of(origins), WinFlags.assertions(assertions));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Opens an access epoch on the group's ranks, which {@link #complete} ends. */
    public void start(Group targets, int assertions) throws MPIException {
        try {
            window().start(Group.of(targets), WinFlags.assertions(assertions));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /**
     * Ends the epoch of {@link #start}. Its operations are then complete at the origin, and they are complete at a
     * target once that target has waited.
     */
    public void complete() throws MPIException {
        try {
            window().complete();
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Ends the epoch of {@link #post}, once each origin has called {@link #complete}. */
    public void waitFor() throws MPIException {
        try {
            window().await();
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /**
     * Ends the epoch of {@link #post} and returns true if each origin has called {@link #complete}. Otherwise it
     * returns false at once.
     */
    public boolean test() throws MPIException {
        try {
            return window().test();
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Locks one rank's window with {@link MPI#LOCK_SHARED} or {@link MPI#LOCK_EXCLUSIVE}, until {@link #unlock}. */
    public void lock(int lockType, int rank, int assertions) throws MPIException {
        try {
            window().lock(WinFlags.lockType(lockType), rank, WinFlags.assertions(assertions));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Completes the operations on a rank, at the origin and at the target, and releases the lock. */
    public void unlock(int rank) throws MPIException {
        try {
            window().unlock(rank);
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Takes a shared lock on every rank, until {@link #unlockAll}. This call is not collective. */
    public void lockAll(int assertions) throws MPIException {
        try {
            window().lockAll(WinFlags.assertions(assertions));
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Completes all operations, at the origin and at their targets, and ends the epoch of {@link #lockAll}. */
    public void unlockAll() throws MPIException {
        try {
            window().unlockAll();
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Completes the operations so far on a rank, at the origin and at the target. */
    public void flush(int rank) throws MPIException {
        try {
            window().flush(rank);
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Works like {@link #flush} for every rank. */
    public void flushAll() throws MPIException {
        try {
            window().flushAll();
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /**
     * Completes the operations so far on a rank at the origin only. Origin buffers may then be reused, and results have
     * arrived.
     */
    public void flushLocal(int rank) throws MPIException {
        try {
            window().flushLocal(rank);
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Works like {@link #flushLocal} for every rank. */
    public void flushLocalAll() throws MPIException {
        try {
            window().flushLocalAll();
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    /** Orders this thread's loads and stores of the window's memory. A loop that polls the memory must call it. */
    public void sync() throws MPIException {
        try {
            window().sync();
        } catch (OrielException e) {
            throw failed(e);
        }
    }

    // Properties.

    /** Returns the group of the window's ranks. */
    public Group getGroup() throws MPIException {
        return new Group(call(Window::group));
    }

    /** Returns the window's name, which error messages use. It is at first empty. */
    public String getName() throws MPIException {
        return call(Window::name);
    }

    /** Sets the window's name on this rank. */
    public void setName(String name) throws MPIException {
        run(live -> live.setName(name));
    }

    /** Returns a new info with the value of each key that Oriel knows. */
    public Info getInfo() throws MPIException {
        return new Info(call(Window::info));
    }

    /** Changes the keys that the info mentions, and ignores unknown ones. */
    public void setInfo(Info info) throws MPIException {
        run(live -> live.setInfo(Info.entriesOf(info)));
    }

    /** Returns a new key for attributes of windows. */
    public static int createKeyval() throws MPIException {
        return Keyvals.createKey(Win.class);
    }

    /** Frees a key. Values that were set under it stay. */
    public static void freeKeyval(int key) throws MPIException {
        Keyvals.freeKey(Win.class, key);
    }

    /**
     * Returns the value under a key, or null if there is none. {@link MPI#WIN_BASE} is a {@code Long}.
     * {@link MPI#WIN_SIZE} and {@link MPI#WIN_DISP_UNIT} count bytes. Each is an {@code Integer}, or a {@code Long}
     * from 2 GiB on. The size is the one that the constructor was given, even if its buffer was smaller.
     */
    public @Nullable Object getAttr(int key) throws MPIException {
        return this.<@Nullable Object>call(live -> {
            if (key == MPI.WIN_BASE) {
                return live.memory().address();
            }
            if (key == MPI.WIN_SIZE) {
                return narrowest(declaredBytes);
            }
            return key == MPI.WIN_DISP_UNIT
                    ? narrowest(live.displacementUnit(live.group().rank()))
                    : attributes.get(key);
        });
    }

    /** Stores a value under a key. */
    public void setAttr(int key, Object value) throws MPIException {
        run(_ -> attributes.set(key, value));
    }

    /** Deletes the value under a key, if there is one. */
    public void deleteAttr(int key) throws MPIException {
        run(_ -> attributes.delete(key));
    }

    /**
     * Returns the error handler. It is at first {@link MPI#ERRORS_ARE_FATAL}, whatever the communicator's handler is.
     */
    public Errhandler getErrhandler() throws MPIException {
        return call(_ -> handler);
    }

    /** Sets the error handler on this rank. */
    public void setErrhandler(Errhandler errhandler) throws MPIException {
        run(_ -> handler = Errhandler.required(errhandler, "error handler"));
    }

    /** Ends the job with the code as its status if errors are fatal, and otherwise does nothing. */
    public void callErrhandler(int errorCode) throws MPIException {
        getErrhandler().report(errorCode);
    }

    /** Frees the window, and returns once every rank has called it. No epoch may be open. */
    @Override
    public void free() throws MPIException {
        run(Window::free);
        window = null;
        attributes.clear();
    }

    /**
     * Checks the arguments of a constructor, and then creates the window. If the check fails on any rank, all ranks fail. A rank whose
     * check fails reports that in the first exchange of the other ranks' creation, so the check needs no exchange of its own.
     *
     * @param check returns the call that creates the window
     */
    private static Window create(
            @Nullable Comm comm, Info info, Supplier<BiFunction<Team, Map<String, String>, Window>> check)
            throws MPIException {
        if (comm == null) {
            throw Errhandler.general().raise(Comm.missing(null));
        }
        return comm.call(live -> {
            Map<String, String> keys;
            BiFunction<Team, Map<String, String>, Window> creation;
            try {
                creation = check.get();
                keys = Info.entriesOf(info);
            } catch (RuntimeException e) {
                live.checkOnAllRanks(() -> {
                    throw e;
                });
                throw e;
            }
            return creation.apply(live, keys);
        });
    }

    private Window window() {
        Window live = window;
        if (live == null) {
            throw new OrielException(ErrorClass.WIN, "the window was freed");
        }
        return live;
    }

    private MPIException failed(OrielException error) {
        return handler().raise(error);
    }

    private Errhandler handler() {
        return window == null ? handler.onceFreed() : handler;
    }

    private <T extends @Nullable Object> T call(Function<Window, T> action) throws MPIException {
        return handler().<T>call(() -> action.apply(window()));
    }

    private void run(Consumer<Window> action) throws MPIException {
        handler().run(() -> action.accept(window()));
    }

    private Request request(io.oriel.Request operation) {
        return new Request(operation, currentHandler);
    }

    /**
     * Tells whether an accumulate uses its types as they are. An accumulate that only moves data treats different types
     * as bytes.
     */
    private static boolean isTyped(Op op, Datatype origin, Datatype result, Datatype target) {
        return switch (Op.forAccumulate(op)) {
            case NO_OP -> Datatype.haveSameElements(result, target);
            case REPLACE -> Datatype.haveSameElements(origin, target) && Datatype.haveSameElements(result, target);
            default -> true;
        };
    }

    private static @Nullable TypeMap originType(Op op, Datatype type, boolean typed) {
        return MPI.NO_OP.equals(op) ? null : Datatype.of(type, typed);
    }

    private static MemorySegment exposed(Buffer base, int size, ErrorClass refusal) {
        long element = BaseType.bytesPerElement(base);
        checkSize(size, element);
        if (size == 0 && (base == null || !base.isDirect())) {
            return MemorySegment.NULL;
        }
        MemorySegment memory = MPI.direct(base, refusal);
        return memory.asSlice(0, Math.min(size * element, memory.byteSize()));
    }

    private static void checkSize(long size, long elementBytes) {
        if (size < 0 || size > Long.MAX_VALUE / elementBytes) {
            throw new OrielException(
                    ErrorClass.SIZE,
                    "the size, " + size + (size < 0 ? ", is negative" : ", overflows 64 bits in bytes"));
        }
    }

    private static ByteBuffer view(MemorySegment memory) {
        if (memory.byteSize() > MPI.MAX_BUFFER_BYTES) {
            throw new OrielException(
                    ErrorClass.SIZE,
                    "a ByteBuffer cannot hold " + memory.byteSize() + " bytes; take a segment from getWindow()");
        }
        return memory.asByteBuffer().order(ByteOrder.nativeOrder());
    }

    private static Number narrowest(long bytes) {
        if (bytes > Integer.MAX_VALUE) {
            return bytes;
        }
        return (int) bytes;
    }
}
