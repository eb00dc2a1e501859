package io.oriel;

import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.epoch.EpochState;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.peer.PeerTable;
import io.oriel.peer.RequestIssuer;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;
import io.oriel.window.WindowComponents;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The operations on a window, and the calls that flush them. A program makes them on the {@link Window} itself, or on a
 * {@link WindowContext}. The rank that makes a call is the <em>origin</em>, and the rank whose memory it accesses is the
 * <em>target</em>.
 *
 * <p><b>Targets.</b> An operation names its target by a {@code rank}, which may be this rank or {@link Team#PROC_NULL}.
 * The {@code displacement} is the position in the target's window, counted in that rank's displacement units.
 *
 * <p><b>Buffers</b> are {@link MemorySegment}s, primitive arrays or {@link Buffer}s. A {@code Buffer} is used from
 * element 0 to its capacity. Most operations have three forms. The <em>full form</em> takes a count and a datatype for
 * each side. The two type signatures must match, and the destination may be longer than the source. The <em>short
 * form</em> takes a whole buffer or a range of one, and the <em>scalar form</em> takes one value. In those two forms the Java type must
 * suit the window's element type, unless the window holds bytes. All datatypes of one accumulate call must be built from the same predefined type.
 *
 * <p><b>Completion.</b> An operation needs an epoch, which {@link Window#fence fence}, {@link Window#start start}, {@link Window#lock lock} or
 * {@link Window#lockAll lockAll} opens. The operation is complete when the epoch ends or is flushed. Until then, the program must not
 * use the operation's buffers. A scalar form that returns a value waits for that value. Accumulates are atomic for each
 * element, also with respect to all other accumulate calls, and those that one thread makes on one window or
 * context are applied in order. Puts and gets
 * are not ordered.
 *
 * <p><b>Beyond MPI.</b> The <em>indexed</em> operations, such as {@link #gather gather}, access many places on any ranks in one call. The
 * <em>notified</em> operations, such as {@link #putNotify putNotify}, tell their target that the data is there.
 *
 * <p><b>Errors.</b> A wrong call throws {@link OrielException}, writes nothing, and leaves the window usable. An
 * operation that fails after its call has returned reports the failure through its request. If it has none, the next
 * flush, unlock, fence or complete that covers its target throws. An {@link Error} inside an operation, such as a stack
 * overflow, ends the job.
 */
public abstract sealed class WindowOperations extends NotifiedOperations permits Window, WindowContext {
    final EpochState epochs;
    private final RequestIssuer requests;

    /** Keeps a closed context off the flush that needs no peer. The other calls find out from the peers. */
    boolean isClosedContext;

    WindowOperations(WindowComponents components, PeerTable peers) {
        super(components, peers);
        epochs = components.epochs();
        requests = new RequestIssuer(peers);
    }

    // Put and get. Each operation has its own catch block, because a lambda would be allocated on the hot path.

    /** Copies from the origin buffer into a rank's window. */
    public final void put(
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
    public final void put(Object origin, int rank, long displacement) {
        try {
            putGet.put(origin, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("put", e);
        }
    }

    /**
     * Copies {@code length} elements of a buffer, from {@code offset} on, into a rank's window. Both numbers count the Java elements of an array or a typed
     * {@code Buffer}. In a segment or a {@code ByteBuffer}, they count elements of the window's type.
     */
    public final void put(Object origin, int offset, int length, int rank, long displacement) {
        try {
            putGet.transferRange(RmaOp.PUT, origin, offset, length, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("put", e);
        }
    }

    /** Copies from a rank's window into the result buffer. */
    public final void get(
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
    public final void get(Object result, int rank, long displacement) {
        try {
            putGet.get(result, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("get", e);
        }
    }

    /** Fills a range of a buffer, as {@link #put(Object, int, int, int, long)} describes it, from a rank's window. */
    public final void get(Object result, int offset, int length, int rank, long displacement) {
        try {
            putGet.transferRange(RmaOp.GET, result, offset, length, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("get", e);
        }
    }

    /** Starts a {@link #put}, and returns a request that is complete when the origin buffer may be reused. */
    public final Request rput(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        try {
            RmaRequest request = requests.newRequest(rank);
            putGet.put(origin, count, type, rank, displacement, targetCount, targetType, request);
            return requests.issue(request, "rput", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("rput", e);
        }
    }

    /**
     * Starts a {@link #put} of a whole buffer, and returns a request that is complete when the buffer may be reused.
     */
    public final Request rput(Object origin, int rank, long displacement) {
        try {
            RmaRequest request = requests.newRequest(rank);
            putGet.put(origin, rank, displacement, request);
            return requests.issue(request, "rput", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("rput", e);
        }
    }

    /** Starts a {@link #get}, and returns a request that is complete when the data has arrived. */
    public final Request rget(
            @Nullable Object result,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        try {
            RmaRequest request = requests.newRequest(rank);
            putGet.get(result, count, type, rank, displacement, targetCount, targetType, request);
            return requests.issue(request, "rget", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rget", e);
        }
    }

    /**
     * Starts a {@link #get} that fills a whole buffer, and returns a request that is complete when the data has
     * arrived.
     */
    public final Request rget(Object result, int rank, long displacement) {
        try {
            RmaRequest request = requests.newRequest(rank);
            putGet.get(result, rank, displacement, request);
            return requests.issue(request, "rget", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rget", e);
        }
    }

    /** Puts one {@code int}. */
    public final void putInt(int value, int rank, long displacement) {
        store("putInt", PredefinedType.INT, value, rank, displacement);
    }

    /** Puts one {@code long}. */
    public final void putLong(long value, int rank, long displacement) {
        store("putLong", PredefinedType.LONG, value, rank, displacement);
    }

    /** Puts one {@code float}. */
    public final void putFloat(float value, int rank, long displacement) {
        store("putFloat", PredefinedType.FLOAT, Float.floatToRawIntBits(value), rank, displacement);
    }

    /** Puts one {@code double}. */
    public final void putDouble(double value, int rank, long displacement) {
        store("putDouble", PredefinedType.DOUBLE, Double.doubleToRawLongBits(value), rank, displacement);
    }

    /**
     * Gets one {@code int}, and waits for it. The read is not atomic. For an atomic read, use {@code fetchAndOp} with
     * {@link Op#NO_OP}.
     */
    public final int getInt(int rank, long displacement) {
        return (int) load("getInt", PredefinedType.INT, rank, displacement);
    }

    /**
     * Gets one {@code long}, and waits for it. The read is not atomic. For an atomic read, use {@code fetchAndOp} with
     * {@link Op#NO_OP}.
     */
    public final long getLong(int rank, long displacement) {
        return load("getLong", PredefinedType.LONG, rank, displacement);
    }

    /**
     * Gets one {@code float}, and waits for it. The read is not atomic. For an atomic read, use {@code fetchAndOp} with {@link Op#NO_OP}.
     */
    public final float getFloat(int rank, long displacement) {
        return Float.intBitsToFloat((int) load("getFloat", PredefinedType.FLOAT, rank, displacement));
    }

    /**
     * Gets one {@code double}, and waits for it. The read is not atomic. For an atomic read, use {@code fetchAndOp}
     * with {@link Op#NO_OP}.
     */
    public final double getDouble(int rank, long displacement) {
        return Double.longBitsToDouble(load("getDouble", PredefinedType.DOUBLE, rank, displacement));
    }

    // Accumulates.

    /** Combines the origin's elements with those in a rank's window, so that {@code target = target op origin}. */
    public final void accumulate(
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
    public final void accumulate(Object origin, Op op, int rank, long displacement) {
        try {
            accumulateOps.accumulate(origin, op, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulate", e);
        }
    }

    /** Combines a range of a buffer, as {@link #put(Object, int, int, int, long)} describes it, into a rank's window. */
    public final void accumulate(Object origin, int offset, int length, Op op, int rank, long displacement) {
        try {
            accumulateOps.accumulateRange(origin, offset, length, op, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulate", e);
        }
    }

    /** Combines one {@code int} into a rank's window. */
    public final void accumulate(int operand, Op op, int rank, long displacement) {
        update(PredefinedType.INT, operand, op, rank, displacement);
    }

    /** Combines one {@code long} into a rank's window. */
    public final void accumulate(long operand, Op op, int rank, long displacement) {
        update(PredefinedType.LONG, operand, op, rank, displacement);
    }

    /** Combines one {@code float} into a window of {@code FLOAT}. On any other window, the operand counts as a {@code double}. */
    public final void accumulate(float operand, Op op, int rank, long displacement) {
        if (implicitType.holdsFloats()) {
            update(PredefinedType.FLOAT, Float.floatToRawIntBits(operand), op, rank, displacement);
        } else {
            accumulate((double) operand, op, rank, displacement);
        }
    }

    /** Combines one {@code double} into a rank's window. */
    public final void accumulate(double operand, Op op, int rank, long displacement) {
        update(PredefinedType.DOUBLE, Double.doubleToRawLongBits(operand), op, rank, displacement);
    }

    /** Starts an {@link #accumulate}, and returns a request that is complete when the origin buffer may be reused. */
    public final Request raccumulate(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op) {
        try {
            RmaRequest request = requests.newRequest(rank);
            accumulateOps.accumulate(origin, count, type, rank, displacement, targetCount, targetType, op, request);
            return requests.issue(request, "raccumulate", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("raccumulate", e);
        }
    }

    /**
     * Starts an {@link #accumulate} of a whole buffer, and returns a request that is complete when the buffer may be
     * reused.
     */
    public final Request raccumulate(Object origin, Op op, int rank, long displacement) {
        try {
            RmaRequest request = requests.newRequest(rank);
            accumulateOps.accumulate(origin, op, rank, displacement, request);
            return requests.issue(request, "raccumulate", rank, false);
        } catch (OrielException | Error e) {
            throw handleFailure("raccumulate", e);
        }
    }

    /**
     * Adds a multiple of the origin's elements to those in a rank's window, so that {@code target += factor * origin}.
     * It takes integer, floating-point and complex types, and does not change the origin buffer.
     *
     * @param factor a {@link Number}, or a buffer that starts with one element of the type, such as a complex number
     */
    public final void accumulateScaled(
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

    /** Adds a multiple of a whole buffer to the elements in a rank's window. */
    public final void accumulateScaled(Object factor, Object origin, int rank, long displacement) {
        try {
            accumulateOps.addScaled(factor, origin, rank, displacement);
        } catch (OrielException | Error e) {
            throw handleFailure("accumulateScaled", e);
        }
    }

    /**
     * Accumulates, and fetches the value that each element had just before its update. With {@link Op#NO_OP}, the three
     * origin arguments are ignored.
     */
    public final void getAccumulate(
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

    /**
     * Accumulates, and fetches as many old elements as fill the result buffer. With {@link Op#NO_OP}, the origin is
     * ignored.
     */
    public final void getAccumulate(@Nullable Object origin, Object result, Op op, int rank, long displacement) {
        try {
            accumulateOps.getAccumulate(origin, result, op, rank, displacement, null);
        } catch (OrielException | Error e) {
            throw handleFailure("getAccumulate", e);
        }
    }

    /** Starts a {@link #getAccumulate}, and returns a request that is complete when the result has arrived. */
    public final Request rgetAccumulate(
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
            RmaRequest request = requests.newRequest(rank);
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
            return requests.issue(request, "rgetAccumulate", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rgetAccumulate", e);
        }
    }

    /**
     * Starts a {@link #getAccumulate} of whole buffers, and returns a request that is complete when the result has
     * arrived.
     */
    public final Request rgetAccumulate(@Nullable Object origin, Object result, Op op, int rank, long displacement) {
        try {
            RmaRequest request = requests.newRequest(rank);
            accumulateOps.getAccumulate(origin, result, op, rank, displacement, request);
            return requests.issue(request, "rgetAccumulate", rank, true);
        } catch (OrielException | Error e) {
            throw handleFailure("rgetAccumulate", e);
        }
    }

    /** Does the same as {@link #getAccumulate}, for one element of a predefined type. */
    public final void fetchAndOp(
            @Nullable Object origin, Object result, Datatype type, int rank, long displacement, Op op) {
        try {
            accumulateOps.fetchAndOp(origin, result, type, rank, displacement, op);
        } catch (OrielException | Error e) {
            throw handleFailure("fetchAndOp", e);
        }
    }

    /** Updates one {@code int} atomically, and returns its old value. */
    public final int fetchAndOp(int operand, Op op, int rank, long displacement) {
        return (int) exchange(PredefinedType.INT, operand, op, rank, displacement);
    }

    /** Updates one {@code long} atomically, and returns its old value. */
    public final long fetchAndOp(long operand, Op op, int rank, long displacement) {
        return exchange(PredefinedType.LONG, operand, op, rank, displacement);
    }

    /**
     * Updates one {@code float} of a window of {@code FLOAT} atomically, and returns its old value, which a cast to {@code float} keeps exactly. On any other
     * window, the operand counts as a {@code double}.
     */
    public final double fetchAndOp(float operand, Op op, int rank, long displacement) {
        return implicitType.holdsFloats()
                ? Float.intBitsToFloat(
                        (int) exchange(PredefinedType.FLOAT, Float.floatToRawIntBits(operand), op, rank, displacement))
                : fetchAndOp((double) operand, op, rank, displacement);
    }

    /** Updates one {@code double} atomically, and returns its old value. */
    public final double fetchAndOp(double operand, Op op, int rank, long displacement) {
        long bits = Double.doubleToRawLongBits(operand);
        return Double.longBitsToDouble(exchange(PredefinedType.DOUBLE, bits, op, rank, displacement));
    }

    /**
     * Replaces one integer, boolean or byte at the target with the origin's if it equals the one in {@code compare}.
     * The old value is fetched into the result buffer either way.
     */
    public final void compareAndSwap(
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
    public final int compareAndSwap(int expected, int value, int rank, long displacement) {
        return (int) swap(PredefinedType.INT, expected, value, rank, displacement);
    }

    /** Does the same as {@link #compareAndSwap(int, int, int, long)}, for one {@code long}. */
    public final long compareAndSwap(long expected, long value, int rank, long displacement) {
        return swap(PredefinedType.LONG, expected, value, rank, displacement);
    }

    // Flushes.

    /**
     * Completes the earlier operations on a rank, both at the origin and at the target. The epoch stays open. On a window,
     * this covers the operations of all its contexts too. On a context, it covers only that context's own.
     */
    public final void flush(int rank) {
        flush(rank, false);
    }

    /** Does the same as {@link #flush}, for every rank. */
    public final void flushAll() {
        flushAll(false);
    }

    /**
     * Completes the earlier operations on a rank at the origin only. Their origin buffers may then be reused, and their
     * results have arrived.
     */
    public final void flushLocal(int rank) {
        flush(rank, true);
    }

    /** Does the same as {@link #flushLocal}, for every rank. */
    public final void flushLocalAll() {
        flushAll(true);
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
        if (epochs.tryFlushMapped(rank) && !isClosedContext) {
            return;
        }
        try {
            WindowPeer target = peers.getUnlessProcNull(rank);
            if (target != null) {
                epochs.flush(peers, target, local);
            }
        } catch (OrielException | Error e) {
            throw handleFailure(local ? "flushLocal" : "flush", e);
        }
    }

    private void flushAll(boolean local) {
        try {
            epochs.flushAll(peers, local);
        } catch (OrielException | Error e) {
            throw handleFailure(local ? "flushLocalAll" : "flushAll", e);
        }
    }
}
