package io.oriel.runtime.collective;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.place.Places;
import io.oriel.runtime.message.Payload;
import org.jspecify.annotations.Nullable;

/** A buffer that has a block for each rank. It is checked only by the ranks at which a collective uses it. */
public abstract class Blocks {
    private Blocks() {}

    /** Returns blocks of {@code count} elements each, one after the other. */
    public static Blocks regular(@Nullable Object buffer, long count, @Nullable Datatype type) {
        return new Blocks() {
            @Override
            Payload[] check(int ranks, boolean write) {
                Payload whole = Payload.of(buffer, 0, times(count, ranks), TypeMap.of(type), write);
                Payload[] blocks = new Payload[ranks];
                for (int rank = 0; rank < ranks; rank++) {
                    blocks[rank] = whole.slice(rank * count, count);
                }
                return blocks;
            }
        };
    }

    /** Returns blocks with a count and a displacement, in extents of the type, for each rank. */
    public static Blocks varying(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        return new Blocks() {
            @Override
            Payload[] check(int ranks, boolean write) {
                int[] lengths = oneEach(counts, ranks, "counts");
                int[] starts = oneEach(displacements, ranks, "displacements");
                TypeMap map = TypeMap.of(type);
                Payload[] blocks = new Payload[ranks];
                for (int rank = 0; rank < ranks; rank++) {
                    try {
                        blocks[rank] = Payload.of(buffer, starts[rank], lengths[rank], map, write);
                    } catch (OrielException e) {
                        throw Places.at("the block for rank " + rank, e);
                    }
                }
                return blocks;
            }
        };
    }

    abstract Payload[] check(int ranks, boolean write);

    static long times(long count, int ranks) {
        if (count < 0 || count > Long.MAX_VALUE / ranks) {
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
