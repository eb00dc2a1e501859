package io.oriel.runtime.communicator;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Chooses the dimensions of a grid, as {@code MPI_Dims_create} does. */
public final class DimsCreate {
    private DimsCreate() {}

    /**
     * Replaces the zeros among the dimensions so that their product is {@code ranks}. The new dimensions are in
     * descending order, and each is as small as it can be.
     *
     * @throws OrielException DIMS if a dimension is negative or no product fits. The array is then unchanged.
     */
    public static void fill(int ranks, int @Nullable [] dimensions) {
        if (dimensions == null) {
            throw new OrielException(ErrorClass.ARG, "the array of dimensions is null");
        }
        int rest = ranks;
        int free = 0;
        for (int dimension : dimensions) {
            if (dimension == 0) {
                free++;
            } else {
                rest = dimension > 0 && rest % dimension == 0 ? rest / dimension : 0;
            }
        }
        int[] factors = new int[free];
        if (rest <= 0 || !factor(rest, divisors(rest), factors, 0, rest)) {
            throw new OrielException(
                    ErrorClass.DIMS,
                    "no grid of " + ranks + " ranks has the dimensions " + Arrays.toString(dimensions)
                            + ", where 0 stands for any");
        }
        int next = 0;
        for (int axis = 0; axis < dimensions.length; axis++) {
            if (dimensions[axis] == 0) {
                dimensions[axis] = factors[next++];
            }
        }
    }

    /** Fills in the factors from an index on, with none above a limit, and tells whether that is possible. */
    private static boolean factor(int product, int[] divisors, int[] factors, int index, int limit) {
        if (product == 1) {
            Arrays.fill(factors, index, factors.length, 1);
            return true;
        }
        int left = factors.length - index;
        for (int i = 0; left > 0 && i < divisors.length && divisors[i] <= limit; i++) {
            int divisor = divisors[i];
            if (product % divisor == 0
                    && Math.pow(divisor, left) >= product
                    && factor(product / divisor, divisors, factors, index + 1, divisor)) {
                factors[index] = divisor;
                return true;
            }
        }
        return false;
    }

    private static int[] divisors(int number) {
        return IntStream.rangeClosed(1, (int) Math.sqrt(number))
                .filter(small -> number % small == 0)
                .flatMap(small -> IntStream.of(small, number / small))
                .distinct()
                .sorted()
                .toArray();
    }
}
