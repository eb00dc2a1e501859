package io.oriel.listener;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one operation accesses. It has one block for each index, and an operation that is not indexed has one index. The buffers are valid only
 * until the listener returns.
 *
 * @param ranks the target of each block, which may be PROC_NULL
 * @param offsets the offset of each block in its target's window, in bytes
 * @param target the layout of a block at the target, from offset 0
 * @param writtenBytes how many of a block's bytes are written. The rest are only read
 * @param element the type of an atomic operation's elements, and otherwise null
 * @param origins the first block of each buffer that the operation reads
 * @param result the first block of the buffer that it writes, which may be empty
 * @param stride the distance from one block of those buffers to the next, in bytes
 * @param returnsValue whether the call waits for the operation to be complete
 */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared.
public record Operation(
        int[] ranks,
        long[] offsets,
        TypedBuffer target,
        long writtenBytes,
        @Nullable PredefinedType element,
        List<TypedBuffer> origins,
        TypedBuffer result,
        long stride,
        boolean returnsValue) {

    /** Describes an operation that is not indexed. */
    public static Operation of(
            int rank,
            long offset,
            TypedBuffer target,
            long writtenBytes,
            @Nullable PredefinedType element,
            List<TypedBuffer> origins,
            TypedBuffer result) {
        return new Operation(
                new int[] {rank}, new long[] {offset}, target, writtenBytes, element, origins, result, 0, false);
    }

    /** Describes a scalar form, which has no buffers. */
    public static Operation scalar(
            int rank, long offset, PredefinedType type, boolean atomic, boolean writes, boolean returnsValue) {
        return new Operation(
                new int[] {rank},
                new long[] {offset},
                layout(TypeMap.of(type), 1),
                writes ? type.trueExtent() : 0,
                atomic ? type : null,
                List.of(),
                TypedBuffer.EMPTY,
                0,
                returnsValue);
    }

    public static TypedBuffer layout(TypeMap type, long count) {
        return new TypedBuffer().set(null, 0, count, type);
    }
}
