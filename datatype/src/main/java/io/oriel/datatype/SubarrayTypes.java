package io.oriel.datatype;

import io.oriel.datatype.layout.TypeBuilder;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;

/**
 * The datatype constructors that select a part of a multi-dimensional array. They start with the dimension that varies
 * fastest. The type of each dimension gets the extent of its whole slice of the array, which is the stride of the next
 * dimension.
 */
final class SubarrayTypes {
    private static final String SUBARRAY = "subarray";
    private static final String DARRAY = "darray";

    private SubarrayTypes() {}

    static TypeMap subarray(long[] sizes, long[] subsizes, long[] starts, Order order, TypeMap type) {
        int dimensions = dimensions(SUBARRAY, sizes, order);
        matches(SUBARRAY, "subsizes", ConstructorChecks.present(SUBARRAY, "subsizes", subsizes).length, dimensions);
        matches(SUBARRAY, "starts", ConstructorChecks.present(SUBARRAY, "starts", starts).length, dimensions);
        TypeMap slice = type;
        for (int step = 0; step < dimensions; step++) {
            int d = order == Order.C ? dimensions - 1 - step : step;
            if (subsizes[d] < 0 || starts[d] < 0 || starts[d] > sizes[d] - subsizes[d]) {
                throw new OrielException(
                        ErrorClass.ARG,
                        "subarray: " + subsizes[d] + " elements from index " + starts[d] + " do not lie in dimension "
                                + d + ", of size " + sizes[d]);
            }
            long extent = ConstructorChecks.bytes(SUBARRAY, sizes[d], slice.extent());
            slice = TypeBuilder.around(SUBARRAY, type)
                    .add(starts[d] * slice.extent(), subsizes[d], slice)
                    .buildResized(0, extent);
        }
        return slice;
    }

    static TypeMap darray(
            int size, int rank, long[] sizes, Distribution[] distributions, long[] grid, Order order, TypeMap type) {
        int dimensions = dimensions(DARRAY, sizes, order);
        matches(
                DARRAY,
                "distributions",
                ConstructorChecks.present(DARRAY, "distributions", distributions).length,
                dimensions);
        matches(DARRAY, "grid", ConstructorChecks.present(DARRAY, "grid", grid).length, dimensions);
        long[] coordinates = coordinates(size, rank, grid);
        TypeMap slice = type;
        for (int step = 0; step < dimensions; step++) {
            int d = order == Order.C ? dimensions - 1 - step : step;
            long length = ConstructorChecks.present(DARRAY, "a distribution", distributions[d])
                    .blockLength(sizes[d], grid[d]);
            slice = distribute(type, slice, sizes[d], length, grid[d], coordinates[d]);
        }
        return slice;
    }

    /**
     * Returns the type of one rank's share when {@code size} slices are distributed cyclically in blocks of
     * {@code length}.
     */
    private static TypeMap distribute(
            TypeMap type, TypeMap slice, long size, long length, long ranks, long coordinate) {
        // If the whole extent fits in a long, every offset inside it does too.
        long extent = ConstructorChecks.bytes(DARRAY, size, slice.extent());
        long wholeBlocks = size / length;
        TypeBuilder builder = TypeBuilder.around(DARRAY, type);
        if (coordinate < wholeBlocks) {
            long blockExtent = length * slice.extent();
            long mine = Math.ceilDiv(wholeBlocks - coordinate, ranks);
            TypeMap block =
                    TypeBuilder.around(DARRAY, type).add(0, length, slice).build();
            builder.add(coordinate * blockExtent, mine, mine > 1 ? ranks * blockExtent : 0, block);
        }
        if (wholeBlocks % ranks == coordinate) {
            builder.add(wholeBlocks * length * slice.extent(), size % length, slice);
        }
        return builder.buildResized(0, extent);
    }

    private static long[] coordinates(int size, int rank, long[] grid) {
        long[] coordinates = new long[grid.length];
        long ranks = 1;
        for (int d = grid.length - 1; d >= 0; d--) {
            if (grid[d] < 1 || grid[d] > size / ranks) {
                throw new OrielException(
                        ErrorClass.ARG,
                        "darray: a grid of " + size + " ranks cannot have " + grid[d] + " along dimension " + d);
            }
            coordinates[d] = rank / ranks % grid[d];
            ranks *= grid[d];
        }
        if (ranks != size) {
            throw new OrielException(ErrorClass.ARG, "darray: the grid has " + ranks + " ranks, not " + size);
        }
        if (rank < 0 || rank >= size) {
            throw new OrielException(ErrorClass.RANK, "darray: rank " + rank + " is not in a grid of " + size);
        }
        return coordinates;
    }

    private static int dimensions(String name, long[] sizes, Order order) {
        ConstructorChecks.present(name, "order", order);
        if (ConstructorChecks.present(name, "sizes", sizes).length == 0) {
            throw new OrielException(ErrorClass.ARG, name + ": sizes is empty, but an array needs a dimension");
        }
        for (int d = 0; d < sizes.length; d++) {
            if (sizes[d] < 1) {
                throw new OrielException(
                        ErrorClass.ARG, name + ": dimension " + d + " has size " + sizes[d] + ", not 1 or more");
            }
        }
        return sizes.length;
    }

    private static void matches(String constructor, String name, int length, int dimensions) {
        ConstructorChecks.sameLength(constructor, name, length, "sizes", dimensions);
    }
}
