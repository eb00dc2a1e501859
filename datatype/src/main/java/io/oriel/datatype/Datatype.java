package io.oriel.datatype;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.OrielException;
import java.lang.foreign.MemoryLayout;

/**
 * Describes which bytes of a buffer make up one element of a transfer, in what order they are transferred, and what
 * they hold. A datatype is immutable and safe to share between threads. It is ready when its factory returns, and is
 * never committed or freed.
 *
 * <p>The factories are MPI's constructors, with their arguments in MPI's order. They throw {@link OrielException} of
 * class COUNT for a negative count or block length, of class TYPE for a null type, a size or bound beyond 64 bits, or
 * nesting deeper than 64 constructors, and of class ARG for any other invalid argument.
 *
 * <p>A <em>buffer</em> is a {@code MemorySegment}, a primitive array, or a {@code java.nio.Buffer}. An NIO buffer is
 * used from element 0 to its capacity, whatever its position, limit and byte order.
 */
// This interface must have no default method. With one, initialising TypeMap would initialise this interface, and two
// threads could deadlock.
public sealed interface Datatype permits TypeMap {
    /** An untyped byte. Data that consists only of this type matches any other type. */
    Datatype BYTE = TypeMap.of(PredefinedType.BYTE);
    /** One byte that is 0 or 1. */
    Datatype BOOLEAN = TypeMap.of(PredefinedType.BOOLEAN);
    /** A signed integer of 8 bits. */
    Datatype INT8 = TypeMap.of(PredefinedType.INT8);
    /** An unsigned integer of 8 bits. */
    Datatype UINT8 = TypeMap.of(PredefinedType.UINT8);
    /** A signed integer of 16 bits. */
    Datatype SHORT = TypeMap.of(PredefinedType.SHORT);
    /** An unsigned integer of 16 bits, such as a {@code char}. */
    Datatype UINT16 = TypeMap.of(PredefinedType.UINT16);
    /** A signed integer of 32 bits. */
    Datatype INT = TypeMap.of(PredefinedType.INT);
    /** An unsigned integer of 32 bits. */
    Datatype UINT32 = TypeMap.of(PredefinedType.UINT32);
    /** A signed integer of 64 bits. */
    Datatype LONG = TypeMap.of(PredefinedType.LONG);
    /** An unsigned integer of 64 bits. */
    Datatype UINT64 = TypeMap.of(PredefinedType.UINT64);
    /** A {@code float}. */
    Datatype FLOAT = TypeMap.of(PredefinedType.FLOAT);
    /** A {@code double}. */
    Datatype DOUBLE = TypeMap.of(PredefinedType.DOUBLE);
    /** Two {@code float}s: the real part, then the imaginary. */
    Datatype FLOAT_COMPLEX = TypeMap.of(PredefinedType.FLOAT_COMPLEX);
    /** Two {@code double}s: the real part, then the imaginary. */
    Datatype DOUBLE_COMPLEX = TypeMap.of(PredefinedType.DOUBLE_COMPLEX);
    /** A {@code short} value, and an {@code int} index at byte 4. Size 6, extent 8. */
    Datatype SHORT_INT = TypeMap.of(PredefinedType.SHORT_INT);
    /** An {@code int} value, and an {@code int} index at byte 4. */
    Datatype INT_INT = TypeMap.of(PredefinedType.INT_INT);
    /** A {@code long} value, and an {@code int} index at byte 8. Size 12, extent 16. */
    Datatype LONG_INT = TypeMap.of(PredefinedType.LONG_INT);
    /** A {@code float} value, and an {@code int} index at byte 4. */
    Datatype FLOAT_INT = TypeMap.of(PredefinedType.FLOAT_INT);
    /** A {@code double} value, and an {@code int} index at byte 8. Size 12, extent 16. */
    Datatype DOUBLE_INT = TypeMap.of(PredefinedType.DOUBLE_INT);

    /**
     * Returns a type of {@code count} elements of {@code type}, each of which starts one extent after the previous one.
     */
    static Datatype contiguous(long count, Datatype type) {
        return IndexedTypes.contiguous(count, TypeMap.of(type));
    }

    /**
     * Returns a type of {@code count} blocks of {@code blockLength} elements. The blocks start {@code stride} extents
     * apart.
     */
    static Datatype vector(long count, long blockLength, long stride, Datatype type) {
        return IndexedTypes.vector(
                "vector", count, blockLength, stride, TypeMap.of(type).extent(), TypeMap.of(type));
    }

    /**
     * Returns a type of {@code count} blocks of {@code blockLength} elements. The blocks start {@code stride} bytes
     * apart.
     */
    static Datatype hvector(long count, long blockLength, long stride, Datatype type) {
        return IndexedTypes.vector("hvector", count, blockLength, stride, 1, TypeMap.of(type));
    }

    /** Returns a type of blocks with the given lengths, at displacements that count extents of {@code type}. */
    static Datatype indexed(long[] blockLengths, long[] displacements, Datatype type) {
        return IndexedTypes.indexed(
                "indexed", blockLengths, displacements, TypeMap.of(type).extent(), TypeMap.of(type));
    }

    /** Returns a type of blocks with the given lengths, at displacements in bytes. */
    static Datatype hindexed(long[] blockLengths, long[] displacements, Datatype type) {
        return IndexedTypes.indexed("hindexed", blockLengths, displacements, 1, TypeMap.of(type));
    }

    /** Returns a type of equally long blocks, at displacements that count extents of {@code type}. */
    static Datatype indexedBlock(long blockLength, long[] displacements, Datatype type) {
        return IndexedTypes.indexed(
                "indexedBlock", blockLength, displacements, TypeMap.of(type).extent(), TypeMap.of(type));
    }

    /** Returns a type of equally long blocks, at displacements in bytes. */
    static Datatype hindexedBlock(long blockLength, long[] displacements, Datatype type) {
        return IndexedTypes.indexed("hindexedBlock", blockLength, displacements, 1, TypeMap.of(type));
    }

    /**
     * Returns a type of blocks that each have their own length, displacement in bytes, and type. As in C, the extent is
     * rounded up to the strictest alignment of a member. If some members are resized types, only their bounds decide
     * the bounds of the struct.
     */
    static Datatype struct(long[] blockLengths, long[] displacements, Datatype[] types) {
        return IndexedTypes.struct(blockLengths, displacements, types);
    }

    /**
     * Returns the type of a subarray of {@code subsizes} elements that begins at {@code starts} in an array of
     * {@code sizes}. The type's extent is that of the whole array.
     */
    static Datatype subarray(long[] sizes, long[] subsizes, long[] starts, Order order, Datatype type) {
        return SubarrayTypes.subarray(sizes, subsizes, starts, order, TypeMap.of(type));
    }

    /**
     * Returns the type of the elements that {@code rank} owns in an array of {@code sizes}, which is distributed over a
     * {@code grid} of {@code size} ranks. Ranks fill the grid in C order, whatever the order of the array. The type's
     * extent is that of the whole array.
     *
     * @throws OrielException RANK if {@code rank} is not in the grid
     */
    static Datatype darray(
            int size, int rank, long[] sizes, Distribution[] distributions, long[] grid, Order order, Datatype type) {
        return SubarrayTypes.darray(size, rank, sizes, distributions, grid, order, TypeMap.of(type));
    }

    /**
     * Returns a type with the data of {@code type} and a new lower bound and extent, both in bytes. Either may be
     * negative.
     */
    static Datatype resized(Datatype type, long lowerBound, long extent) {
        return IndexedTypes.resized(TypeMap.of(type), lowerBound, extent);
    }

    /**
     * Returns the type of a memory layout. Its extent is the layout's size, and padding is left out of the data. A
     * {@code byte} becomes {@link #BYTE}, a {@code char} {@link #UINT16}, and an address {@link #UINT64}.
     *
     * @throws OrielException TYPE if the layout holds a union, or a value that is not in native byte order
     */
    static Datatype of(MemoryLayout layout) {
        return MemoryLayoutTypes.of(layout);
    }

    /** Returns a distinct derived type with the same data and bounds. */
    Datatype dup();

    /** Returns the number of data bytes in one element. Holes are not counted. */
    long size();

    /** Returns the lower bound in bytes, as {@code MPI_Type_get_extent} does. */
    long lowerBound();

    /** Returns the distance in bytes from one element to the next. */
    long extent();

    /** Returns the offset of the lowest byte of data, or 0 if there is none. */
    long trueLowerBound();

    /** Returns the number of bytes from the lowest byte of data to the highest, both included. */
    long trueExtent();

    /**
     * Packs as much of the packed stream as fits into {@code chunk}.
     *
     * @see #pack(Object, long, long, Object, long, long)
     */
    long pack(Object buffer, long count, long position, Object chunk);

    /**
     * Copies a part of the <em>packed stream</em> of {@code count} elements from {@code buffer} to {@code chunk}. The
     * packed stream is the elements' data, in order and without holes. The part may begin and end at any byte. The copy
     * is complete when the call returns.
     *
     * @param position the first byte of the stream to copy. To continue, add the result to it.
     * @param chunkOffset the offset in {@code chunk}, in bytes, to which that byte is copied
     * @return the number of bytes copied, which is {@code maxBytes} unless the stream ends first
     * @throws OrielException BUFFER if a buffer is too small, closed or read-only; COUNT if {@code count} or
     *     {@code maxBytes} is negative; ARG if {@code position} is outside the stream
     */
    long pack(Object buffer, long count, long position, Object chunk, long chunkOffset, long maxBytes);

    /**
     * Unpacks all of {@code chunk}, or its beginning if the packed stream ends first.
     *
     * @see #unpack(Object, long, long, Object, long, long)
     */
    long unpack(Object buffer, long count, long position, Object chunk);

    /**
     * Copies a part of a packed stream from {@code chunk} to its places in {@code buffer}, and leaves the holes
     * untouched. The arguments, result and errors are those of
     * {@link #pack(Object, long, long, Object, long, long) pack}.
     *
     * @throws OrielException TYPE if the elements overlap
     */
    long unpack(Object buffer, long count, long position, Object chunk, long chunkOffset, long maxBytes);
}
