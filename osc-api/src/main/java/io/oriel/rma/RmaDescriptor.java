package io.oriel.rma;

import io.oriel.accumulate.LayoutAccumulator;
import io.oriel.am.AmEndpoint;
import io.oriel.am.BlockingError;
import io.oriel.am.ErrorSink;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Scaling;
import io.oriel.stats.RmaOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * One checked operation that is too intricate for a fast path, with the cursors and scratch memory that it needs. A
 * thread takes one, fills it in and hands it to the {@link RmaDispatcher}, which gives it back, so that operations allocate nothing.
 */
final class RmaDescriptor implements AmEndpoint.OriginBuffers {
    /** A multiple of every element's span that leaves two stages in the first-level cache. */
    static final int BOUNCE_BYTES = 48 * 256;

    private static final int POOLED = 64;
    private static final AtomicReferenceArray<@Nullable RmaDescriptor> POOL = new AtomicReferenceArray<>(POOLED);

    /** ACCUMULATE also if it fetches. */
    RmaOp kind = RmaOp.PUT;

    final TypedBuffer origin = new TypedBuffer();
    final TypedBuffer result = new TypedBuffer();
    TypeMap targetType = TypeMap.of(PredefinedType.BYTE);
    long targetCount;

    /** The bytes that go to the target and that come back, counting an element of an accumulate as its span. */
    long outgoing;

    long incoming;

    PredefinedType element = PredefinedType.BYTE;
    Op op = Op.REPLACE;

    /** Whether the origin's elements are first multiplied by the one at {@link #factor()}. */
    boolean scaled;

    long expected;
    long replacement;

    final LayoutCursor bounceCursor = new LayoutCursor();
    final LayoutCursor targetCursor = new LayoutCursor();
    final LayoutAccumulator accumulator = new LayoutAccumulator();

    /** Takes the failures of the steps that the call itself waits for. */
    final BlockingError blockingError = new BlockingError();

    /** Whether the operation has a request. */
    boolean hasRequest;

    private final AtomicBoolean inUse = new AtomicBoolean(true);
    private final MemorySegment scalars = Arena.ofAuto().allocate(64, 64);
    private MemorySegment bounceBuffers = MemorySegment.NULL;
    private @Nullable ErrorSink errors;

    private RmaDescriptor() {}

    static RmaDescriptor acquire(RmaOp kind, TypeMap targetType, long targetCount) {
        RmaDescriptor descriptor = acquire();
        descriptor.kind = kind;
        descriptor.targetType = targetType;
        descriptor.targetCount = targetCount;
        descriptor.hasRequest = false;
        descriptor.outgoing = 0;
        descriptor.incoming = 0;
        descriptor.element = PredefinedType.BYTE;
        descriptor.scaled = false;
        return descriptor;
    }

    /** A pool, not a thread-local, because there may be a million virtual threads. */
    private static RmaDescriptor acquire() {
        int first = (int) Thread.currentThread().threadId();
        for (int i = 0; i < POOLED; i++) {
            int slot = (first + i) & (POOLED - 1);
            RmaDescriptor pooled = POOL.get(slot);
            if (pooled == null) {
                RmaDescriptor fresh = new RmaDescriptor();
                POOL.set(slot, fresh);
                return fresh;
            }
            if (pooled.inUse.compareAndSet(false, true)) {
                return pooled;
            }
        }
        return new RmaDescriptor();
    }

    void release() {
        origin.clear();
        result.clear();
        errors = null;
        inUse.setRelease(false);
    }

    /** Makes the bits of one element of the target's type the origin. */
    void setOperand(long bits) {
        outgoing = targetType.size();
        UnsafeMemory.putBits(scalars.address(), (int) outgoing, bits);
        origin.set(null, scalars.address(), 1, targetType);
    }

    /** Makes a checked buffer the result, for one element of the target's type. */
    RmaDescriptor into(@Nullable Object buffer, long address) {
        incoming = targetType.size();
        result.set(buffer, address, 1, targetType);
        return this;
    }

    /** Says where the transfer's failure goes. */
    void reportTo(ErrorSink sink) {
        errors = sink;
    }

    /** Returns room for a scalar call's result. */
    long scalarResult() {
        return scalars.address() + Long.BYTES;
    }

    /** Returns room for an element of any type. */
    long factor() {
        return scalars.address() + 2 * Long.BYTES;
    }

    /** Makes a buffer the origin of a put, or the result of a get, of that many bytes. */
    void setLocal(@Nullable Object buffer, long address, long count, TypeMap type, long bytes) {
        local().set(buffer, address, count, type);
        outgoing = kind == RmaOp.PUT ? bytes : 0;
        incoming = kind == RmaOp.PUT ? 0 : bytes;
    }

    /** Returns the buffer of a put or get. */
    TypedBuffer local() {
        return kind == RmaOp.PUT ? origin : result;
    }

    /** Returns the bytes that it touches at the target. */
    long bytes() {
        return Math.max(outgoing, incoming);
    }

    boolean isOneElement() {
        return bytes() == element.trueExtent();
    }

    RmaOp statsKind() {
        return kind == RmaOp.ACCUMULATE && incoming > 0 ? RmaOp.GET_ACCUMULATE : kind;
    }

    /** Returns one of three rooms for elements. The first is for {@link #packOperands}. */
    long bounceBuffer(int which) {
        if (bounceBuffers.byteSize() == 0) {
            bounceBuffers = Arena.ofAuto().allocate(3 * BOUNCE_BYTES, 64);
        }
        return bounceBuffers.address() + (long) which * BOUNCE_BYTES;
    }

    /** Copies a stretch of the origin to the first stage; for a compare-and-swap, its new and its expected value. */
    void packOperands(Op applied, long position, int bytes) {
        if (kind == RmaOp.COMPARE_AND_SWAP) {
            UnsafeMemory.putBits(bounceBuffer(0), bytes, replacement);
            UnsafeMemory.putBits(bounceBuffer(0) + bytes, bytes, expected);
        } else if (applied != Op.NO_OP) {
            pack(position, bounceBuffer(0), bytes);
        }
    }

    /** Stores staged elements in the result, if there is one. */
    void unpackResult(long position, long from, int bytes) {
        if (incoming > 0) {
            result.unpack(position, from, bytes);
        }
    }

    /** Returns the target's layout from a position on, with {@code start} added to its offsets. */
    Cursor targetCursorAt(long start, long position) {
        LayoutCursor cursor = kind == RmaOp.ACCUMULATE
                ? targetCursor.overElements(targetType, targetCount, start)
                : targetCursor.over(targetType, targetCount, start);
        return position == 0 ? cursor : cursor.seek(position);
    }

    @Override
    public void pack(long position, long to, int bytes) {
        origin.pack(position, to, bytes);
        if (scaled) {
            Scaling.of(element).apply(factor(), to, bytes / element.trueExtent());
        }
    }

    @Override
    public TypedBuffer result() {
        return result;
    }

    @Override
    public ErrorSink errors() {
        return Objects.requireNonNull(errors);
    }
}
