package io.oriel.runtime.collective;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A buffer that has a block for each rank. Only the ranks at which a collective uses the buffer check it. */
public abstract class PerRankBuffer {
    private PerRankBuffer() {}

    /** Returns a buffer of consecutive blocks with {@code count} elements each. */
    public static PerRankBuffer regular(@Nullable Object buffer, long count, @Nullable Datatype type) {
        return new PerRankBuffer() {
            @Override
            TypedBuffer[] check(int ranks, boolean write) {
                TypedBuffer whole = TypedBuffer.of(buffer, 0, times(count, ranks), TypeMap.of(type), write);
                TypedBuffer[] blocks = new TypedBuffer[ranks];
                for (int rank = 0; rank < ranks; rank++) {
                    blocks[rank] = whole.slice(rank * count, count);
                }
                return blocks;
            }
        };
    }

    /**
     * Returns a buffer in which each rank's block has its own count and displacement. Displacements count extents of
     * the type.
     */
    public static PerRankBuffer varying(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        return new PerRankBuffer() {
            @Override
            TypedBuffer[] check(int ranks, boolean write) {
                int[] lengths = oneEach(counts, ranks, "counts");
                int[] starts = oneEach(displacements, ranks, "displacements");
                TypeMap map = TypeMap.of(type);
                return each(ranks, rank -> TypedBuffer.of(buffer, starts[rank], lengths[rank], map, write));
            }
        };
    }

    /** Returns a buffer in which each rank's block also has its own type. Displacements count bytes. */
    public static PerRankBuffer mixed(
            @Nullable Object buffer,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            IntFunction<Datatype> types) {
        return new PerRankBuffer() {
            @Override
            TypedBuffer[] check(int ranks, boolean write) {
                int[] lengths = oneEach(counts, ranks, "counts");
                int[] starts = oneEach(displacements, ranks, "displacements");
                return each(
                        ranks,
                        rank -> lengths[rank] == 0
                                ? TypedBuffer.EMPTY
                                : TypedBuffer.atByte(
                                        buffer, starts[rank], lengths[rank], TypeMap.of(types.apply(rank)), write));
            }
        };
    }

    private static TypedBuffer[] each(int ranks, IntFunction<TypedBuffer> check) {
        TypedBuffer[] blocks = new TypedBuffer[ranks];
        for (int rank = 0; rank < ranks; rank++) {
            try {
                blocks[rank] = check.apply(rank);
            } catch (OrielException e) {
                throw ErrorContext.prefix("the block for rank " + rank, e);
            }
        }
        return blocks;
    }

    abstract TypedBuffer[] check(int ranks, boolean write);

    static long times(long count, int ranks) {
        if (count < 0 || count > Long.MAX_VALUE / Math.max(1, ranks)) {
            String fault = count < 0 ? " is negative" : " for each of " + ranks + " ranks overflows 64 bits";
            throw new OrielException(ErrorClass.COUNT, "count " + count + fault);
        }
        return count * ranks;
    }

    static int[] oneEach(int @Nullable [] values, int ranks, String name) {
        if (values == null || values.length < ranks) {
            String found = values == null ? "is null" : "has length " + values.length;
            throw new OrielException(
                    ErrorClass.ARG,
                    "the array of " + name + " " + found + ", but needs an entry for each of " + ranks + " ranks");
        }
        return values;
    }
}
