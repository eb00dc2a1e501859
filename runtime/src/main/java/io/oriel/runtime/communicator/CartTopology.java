package io.oriel.runtime.communicator;

import io.oriel.Team;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.collective.Neighbours;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An immutable Cartesian topology, with ranks in row-major order. */
public final class CartTopology implements Topology {
    private final int[] dimensions;
    private final boolean[] periodic;
    private final int size;

    /** Creates a topology, or throws DIMS unless the dimensions are positive and need no more than {@code ranks}. */
    public CartTopology(int @Nullable [] dimensions, boolean @Nullable [] periodic, int ranks) {
        if (dimensions == null || periodic == null) {
            throw new OrielException(
                    ErrorClass.ARG, "the array of " + (dimensions == null ? "dimensions" : "periods") + " is null");
        }
        this.dimensions = dimensions.clone();
        this.periodic = periodic.clone();
        checkLength(periodic.length, "periods");
        long product = 1;
        for (int dimension : this.dimensions) {
            product *= dimension;
            if (dimension <= 0 || product > ranks) {
                String rule =
                        dimension <= 0 ? " must be positive" : " need more than the " + ranks + " ranks there are";
                throw new OrielException(ErrorClass.DIMS, "the dimensions " + Arrays.toString(dimensions) + rule);
            }
        }
        size = (int) product;
    }

    public int[] dimensions() {
        return dimensions.clone();
    }

    public boolean[] periodic() {
        return periodic.clone();
    }

    public int size() {
        return size;
    }

    /** Returns the coordinates of a rank, or throws RANK. */
    public int[] coordinates(int rank) {
        if (rank < 0 || rank >= size) {
            throw new OrielException(ErrorClass.RANK, "rank " + rank + " is not in a grid of size " + size);
        }
        int[] coordinates = new int[dimensions.length];
        int rest = rank;
        for (int axis = dimensions.length - 1; axis >= 0; axis--) {
            coordinates[axis] = rest % dimensions[axis];
            rest /= dimensions[axis];
        }
        return coordinates;
    }

    /**
     * Returns the rank at some coordinates. They wrap around in a periodic dimension, and must be in range in any
     * other, or the method throws ARG.
     */
    public int rank(int @Nullable [] coordinates) {
        if (coordinates == null) {
            throw new OrielException(ErrorClass.ARG, "the array of coordinates is null");
        }
        checkLength(coordinates.length, "coordinates");
        int rank = 0;
        for (int axis = 0; axis < dimensions.length; axis++) {
            if (!reaches(axis, coordinates[axis])) {
                throw new OrielException(
                        ErrorClass.ARG,
                        "coordinate " + coordinates[axis] + " is outside dimension " + axis + ", which has size "
                                + dimensions[axis] + " and is not periodic");
            }
            rank = rank * dimensions[axis] + Math.floorMod(coordinates[axis], dimensions[axis]);
        }
        return rank;
    }

    /**
     * Returns the rank that is some steps from another along a dimension, or PROC_NULL beyond an edge. The destination
     * of a shift is at its displacement, and the source at the negated displacement.
     */
    public int neighbour(int rank, int axis, long steps) {
        if (axis < 0 || axis >= dimensions.length) {
            throw new OrielException(
                    ErrorClass.DIMS, "direction " + axis + " is not one of a grid's " + dimensions.length);
        }
        int[] coordinates = coordinates(rank);
        long moved = coordinates[axis] + steps;
        coordinates[axis] = Math.floorMod(moved, dimensions[axis]);
        return reaches(axis, moved) ? rank(coordinates) : Team.PROC_NULL;
    }

    @Override
    public Neighbours neighbours(int rank) {
        int[] ranks = new int[2 * dimensions.length];
        Arrays.setAll(ranks, i -> neighbour(rank, i / 2, i % 2 == 0 ? -1 : 1));
        return new Neighbours(ranks, ranks, true);
    }

    /** Returns the grid that has only some of these dimensions. */
    CartTopology subTopology(boolean @Nullable [] kept) {
        if (kept == null) {
            throw new OrielException(ErrorClass.ARG, "the array of dimensions to keep is null");
        }
        checkLength(kept.length, "dimensions to keep");
        int[] sizes = new int[kept.length];
        boolean[] periods = new boolean[kept.length];
        int count = 0;
        for (int axis = 0; axis < kept.length; axis++) {
            if (kept[axis]) {
                sizes[count] = dimensions[axis];
                periods[count++] = periodic[axis];
            }
        }
        return new CartTopology(Arrays.copyOf(sizes, count), Arrays.copyOf(periods, count), size);
    }

    /** Returns the first rank of the subgrid that a rank is in. */
    int firstRankOfSub(int rank, boolean[] kept) {
        int[] coordinates = coordinates(rank);
        for (int axis = 0; axis < kept.length; axis++) {
            coordinates[axis] = kept[axis] ? 0 : coordinates[axis];
        }
        return rank(coordinates);
    }

    private boolean reaches(int axis, long coordinate) {
        return periodic[axis] || (coordinate >= 0 && coordinate < dimensions[axis]);
    }

    private void checkLength(int length, String name) {
        if (length != dimensions.length) {
            throw new OrielException(
                    ErrorClass.DIMS,
                    "there are " + length + " " + name + " for a grid of " + dimensions.length + " dimensions");
        }
    }
}
