package io.oriel.datatype;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;

/** Says how {@link Datatype#darray} distributes one dimension of an array over one dimension of a grid of ranks. */
public final class Distribution {
    /** The dimension is not distributed. The grid must have one rank along it. */
    public static final Distribution NONE = new Distribution(Kind.NONE, 0);
    /** Each rank gets one block. The blocks have the shortest length that covers the dimension. */
    public static final Distribution BLOCK = new Distribution(Kind.BLOCK, 0);
    /** The ranks get single elements in turn. */
    public static final Distribution CYCLIC = new Distribution(Kind.CYCLIC, 1);

    private enum Kind {
        NONE,
        BLOCK,
        CYCLIC
    }

    private final Kind kind;
    private final long length; // This is 0 if the size of the dimension decides the length.

    private Distribution(Kind kind, long length) {
        this.kind = kind;
        this.length = length;
    }

    /**
     * Returns a distribution that gives each rank one block of {@code length} elements. The blocks must cover the
     * dimension.
     */
    public static Distribution block(long length) {
        return new Distribution(Kind.BLOCK, positive(length));
    }

    /** Returns a distribution that gives the ranks blocks of {@code length} elements in turn. */
    public static Distribution cyclic(long length) {
        return new Distribution(Kind.CYCLIC, positive(length));
    }

    private static long positive(long length) {
        if (length < 1) {
            throw new OrielException(ErrorClass.ARG, "a distribution's block length is " + length + ", not 1 or more");
        }
        return length;
    }

    /**
     * Returns the block length of the cyclic distribution that distributes {@code size} elements in the same way as
     * this one.
     */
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
