package io.oriel.datatype;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;

/** How one dimension of an array is dealt out to the ranks along that dimension of a grid. */
public final class Distribution {
    /** Not distributed: the grid has one rank along this dimension. */
    public static final Distribution NONE = new Distribution(Kind.NONE, 0);
    /** One block for each rank, of the shortest length that covers the dimension. */
    public static final Distribution BLOCK = new Distribution(Kind.BLOCK, 0);
    /** Single elements, dealt out in turn. */
    public static final Distribution CYCLIC = new Distribution(Kind.CYCLIC, 1);

    private enum Kind {
        NONE,
        BLOCK,
        CYCLIC
    }

    private final Kind kind;
    private final long length; // 0 if the dimension decides it

    private Distribution(Kind kind, long length) {
        this.kind = kind;
        this.length = length;
    }

    /** Returns one block of {@code length} elements for each rank. Together they must cover the dimension. */
    public static Distribution block(long length) {
        return new Distribution(Kind.BLOCK, positive(length));
    }

    /** Returns blocks of {@code length} elements, dealt out in turn. */
    public static Distribution cyclic(long length) {
        return new Distribution(Kind.CYCLIC, positive(length));
    }

    private static long positive(long length) {
        if (length < 1) {
            throw new OrielException(ErrorClass.ARG, "a distribution's block length is " + length + ", not 1 or more");
        }
        return length;
    }

    /** Returns the block length of the cyclic distribution that deals {@code size} elements out in the same way. */
    long blockLength(long size, long ranks) {
        if (kind == Kind.NONE && ranks != 1) {
            throw new OrielException(
                    ErrorClass.ARG, "darray: a dimension that is not distributed needs 1 rank, not " + ranks);
        }
        long covering = Math.ceilDiv(size, ranks);
        if (kind == Kind.BLOCK && length != 0 && length < covering) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "darray: " + ranks + " blocks of " + length + " do not cover " + size + " elements");
        }
        return length == 0 ? covering : length;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Distribution that && kind == that.kind && length == that.length;
    }

    @Override
    public int hashCode() {
        return 31 * kind.hashCode() + Long.hashCode(length);
    }

    @Override
    public String toString() {
        return length == 0 ? kind.name() : kind + "(" + length + ")";
    }
}
