package io.oriel.runtime.communicator;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.Team;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CartTopologyTest {
    private final CartTopology topology = new CartTopology(new int[] {2, 3}, new boolean[] {false, true}, 6);

    @Test
    void ranksAreInRowMajorOrder() {
        assertArrayEquals(new int[] {1, 1}, topology.coordinates(4));
        IntStream.range(0, 6).forEach(rank -> assertEquals(rank, topology.rank(topology.coordinates(rank))));
    }

    @Test
    void aShiftWrapsAroundOnlyInAPeriodicDimension() {
        assertEquals(3, topology.neighbour(5, 1, 1));
        assertEquals(Team.PROC_NULL, topology.neighbour(5, 0, 1));
    }

    @Test
    void dimensionsAreAsEqualAsTheFixedOnesAllow() {
        int[] dimensions = {0, 2, 0};
        DimsCreate.fill(72, dimensions);
        assertArrayEquals(new int[] {6, 2, 6}, dimensions);
        assertEquals(
                ErrorClass.DIMS,
                assertThrows(OrielException.class, () -> DimsCreate.fill(7, new int[] {0, 2}))
                        .errorClass());
    }
}
