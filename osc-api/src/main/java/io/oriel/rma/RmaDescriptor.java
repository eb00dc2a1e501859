package io.oriel.rma;

import io.oriel.accumulate.LayoutAccumulator;
import io.oriel.am.BlockingError;
import io.oriel.am.ErrorSink;
import io.oriel.am.TargetChannel;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.listener.Operation;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Scaling;
import io.oriel.peer.TargetRange;
import io.oriel.stats.RmaOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Describes one checked operation that takes no fast path, and holds the cursors and scratch memory that it needs. A
 * thread acquires a descriptor from a pool, fills it in, and passes it to the {@link RmaDispatcher}, which releases it.
 * So operations allocate nothing.
 */
final class RmaDescriptor implements TargetChannel.OriginBuffers {
    /**
     * The size of a bounce buffer. It is a multiple of every element's true extent, and two buffers fit in the L1
     * cache.
     */
    static final int BOUNCE_BYTES = 48 * 256;

    private static final int POOLED = 64;
    private static final AtomicReferenceArray<@Nullable RmaDescriptor> POOL = new AtomicReferenceArray<>(POOLED);

    /** The kind of operation. It is ACCUMULATE also for an accumulate that fetches. */
    RmaOp kind = RmaOp.PUT;

    final TypedBuffer origin = new TypedBuffer();
    final TypedBuffer result = new TypedBuffer();
    TypeMap targetType = TypeMap.of(PredefinedType.BYTE);
    long targetCount;

    /** The range of the target's window that an accumulate updates. The {@link RmaProtocols} sets it. */
    TargetRange range = TargetRange.AM_ONLY;

    /** An accumulate's displacement, as a byte offset in the target's window. */
    long offset;

    /**
     * The number of bytes that go to the target, and that come back. An element of an accumulate counts with its true
     * extent.
     */
    long outgoing;

    long incoming;

    PredefinedType element = PredefinedType.BYTE;
    Op op = Op.REPLACE;

    /** Whether the origin's elements are first multiplied by the one at {@link #factor()}. */
    boolean scaled;

    /** Whether a notification follows the operation. */
    boolean isNotified;

    /** Whether the operation is one block of an indexed call, which waits only once for all its call-scoped buffers. */
    boolean isBlock;

    long expected;
    long replacement;

    final LayoutCursor bounceCursor = new LayoutCursor();
    final LayoutCursor targetCursor = new LayoutCursor();
    final LayoutAccumulator accumulator = new LayoutAccumulator();

    /** Receives the failures of the steps that the call itself waits for. */
    final BlockingError blockingError = new BlockingError();

    private final AtomicBoolean inUse = new AtomicBoolean(true);
    private final MemorySegment scalars = Arena.ofAuto().allocate(64, 64);
    private MemorySegment bounceBuffers = MemorySegment.NULL;
    private @Nullable ErrorSink errors;
    private @Nullable IndexedDescriptor indexed;

    private RmaDescriptor() {}

    static RmaDescriptor acquire(RmaOp kind, TypeMap targetType, long targetCount) {
        RmaDescriptor descriptor = acquire();
        descriptor.kind = kind;
        descriptor.targetType = targetType;
        descriptor.targetCount = targetCount;

        descriptor.outgoing = 0;
        descriptor.incoming = 0;
        descriptor.element = PredefinedType.BYTE;
        descriptor.scaled = false;
        descriptor.isNotified = false;
        descriptor.isBlock = false;
        return descriptor;
    }

    /** Descriptors are pooled and not thread-local, because there may be a million virtual threads. */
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
        range = TargetRange.AM_ONLY;
        inUse.setRelease(false);
    }

    /** Returns the further state that an indexed call needs. */
    IndexedDescriptor indexed() {
        if (indexed == null) {
            indexed = new IndexedDescriptor(this);
        }
        return indexed;
    }

    /** Makes the origin one element of the target's type, with the given bits. */
    void setOperand(long bits) {
        outgoing = targetType.size();
        UnsafeMemory.putBits(scalars.address(), (int) outgoing, bits);
        origin.set(null, scalars.address(), 1, targetType);
    }

    /** Sets a checked buffer as the result buffer, for one element of the target's type. */
    RmaDescriptor into(@Nullable Object buffer, long address) {
        incoming = targetType.size();
        result.set(buffer, address, 1, targetType);
        return this;
    }

    /** Sets the sink for the operation's failure. */
    void reportTo(ErrorSink sink) {
        errors = sink;
    }

    /** Returns the address of the room for a scalar call's result. */
    long scalarResult() {
        return scalars.address() + Long.BYTES;
    }

    /** Returns the address of the room for the scale factor, which holds an element of any type. */
    long factor() {
        return scalars.address() + 2 * Long.BYTES;
    }

    /** Sets the origin buffer of a put, or the result buffer of a get, of that many bytes. */
    void setLocal(@Nullable Object buffer, long address, long count, TypeMap type, long bytes) {
        local().set(buffer, address, count, type);
        outgoing = kind == RmaOp.PUT ? bytes : 0;
        incoming = kind == RmaOp.PUT ? 0 : bytes;
    }

    /** Returns the origin buffer of a put, or the result buffer of a get. */
    TypedBuffer local() {
        return kind == RmaOp.PUT ? origin : result;
    }

    /** Returns the number of bytes that the operation touches at the target. */
    long bytes() {
        return Math.max(outgoing, incoming);
    }

    boolean isOneElement() {
        return bytes() == element.trueExtent();
    }

    RmaOp statsKind() {
        return kind == RmaOp.ACCUMULATE && incoming > 0 ? RmaOp.GET_ACCUMULATE : kind;
    }

    /** Returns the address of one of three bounce buffers. {@link #packOperands} fills the first. */
    long bounceBuffer(int which) {
        if (bounceBuffers.byteSize() == 0) {
            bounceBuffers = Arena.ofAuto().allocate(3 * BOUNCE_BYTES, 64);
        }
        return bounceBuffers.address() + (long) which * BOUNCE_BYTES;
    }

    /**
     * Packs a fragment of the origin into the first bounce buffer. For a compare-and-swap, it stores the new value and
     * then the expected one.
     */
    void packOperands(Op applied, long position, int bytes) {
        if (kind == RmaOp.COMPARE_AND_SWAP) {
            UnsafeMemory.putBits(bounceBuffer(0), bytes, replacement);
            UnsafeMemory.putBits(bounceBuffer(0) + bytes, bytes, expected);
        } else if (applied != Op.NO_OP) {
            pack(position, bounceBuffer(0), bytes);
        }
    }

    /** Unpacks fetched elements into the result buffer, if there is one. */
    void unpackResult(long position, long from, int bytes) {
        if (incoming > 0) {
            result.unpack(position, from, bytes);
        }
    }

    /** Returns a cursor at a position of the target's layout, with {@code start} added to its offsets. */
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

    ErrorSink errors() {
        return Objects.requireNonNull(errors);
    }

    /** Describes a put, get or accumulate whose buffers have been set. */
    Operation describe(int rank, long at) {
        boolean atomic = kind == RmaOp.ACCUMULATE;
        TypedBuffer target = Operation.layout(targetType, targetCount);
        return Operation.of(
                rank,
                at,
                (atomic ? target.useWholeElements() : target).prefix(bytes()),
                outgoing,
                atomic ? element : null,
                outgoing > 0 ? List.of(origin) : List.of(),
                incoming > 0 ? result.prefix(incoming) : TypedBuffer.EMPTY);
    }
}
