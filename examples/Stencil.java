import java.nio.DoubleBuffer;
import mpi.CartComm;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.ShiftParms;
import mpi.Win;

/**
 * Simulates heat that spreads over a plate whose edges are held at 0. Each rank owns a tile, and before each step it
 * puts the tile's edges into its neighbours' halos. The program uses only what Open MPI's Java bindings had.
 *
 * <p>Usage: {@code bin/oriel run -n 4 examples/Stencil.java [TILE-SIDE [STEPS]]}
 */
public final class Stencil {
    private static final double TOLERANCE = 1e-9;

    private final CartComm grid;
    private final int side;

    /** The length of a tile's side, including its halo. */
    private final int width;

    /** The buffer holds two copies of the tile. A step reads one and writes the other. */
    private final DoubleBuffer cells;

    private final Win window;
    private final Datatype row;
    private final Datatype column;
    private final ShiftParms vertical;
    private final ShiftParms horizontal;

    private Stencil(CartComm grid, int side) throws MPIException {
        this.grid = grid;
        this.side = side;
        width = side + 2;
        cells = MPI.newDoubleBuffer(Math.multiplyExact(2 * width, width));
        window = new Win(cells, cells.capacity(), 1, MPI.INFO_NULL, grid);
        row = Datatype.createContiguous(side, MPI.DOUBLE);
        row.commit();
        column = Datatype.createVector(side, 1, width, MPI.DOUBLE);
        column.commit();
        vertical = grid.shift(0, 1);
        horizontal = grid.shift(1, 1);
    }

    private int at(int step, int y, int x) {
        return (step % 2 * width + y) * width + x;
    }

    /** Fills the neighbours' halos. Beyond the plate's edge the neighbour is PROC_NULL, so that halo stays 0. */
    private void exchangeHalos(int step) throws MPIException {
        window.fence(MPI.MODE_NOPRECEDE);
        put(at(step, 1, 1), row, vertical.getRankSource(), at(step, side + 1, 1));
        put(at(step, side, 1), row, vertical.getRankDest(), at(step, 0, 1));
        put(at(step, 1, 1), column, horizontal.getRankSource(), at(step, 1, side + 1));
        put(at(step, 1, side), column, horizontal.getRankDest(), at(step, 1, 0));
        window.fence(MPI.MODE_NOSUCCEED);
    }

    private void put(int from, Datatype edge, int neighbour, int to) throws MPIException {
        window.put(MPI.slice(cells, from), 1, edge, neighbour, to, 1, edge);
    }

    private void relax(int step) {
        for (int y = 1; y <= side; y++) {
            for (int from = at(step, y, 1), to = at(step + 1, y, 1), end = from + side; from < end; from++, to++) {
                double around =
                        cells.get(from - width) + cells.get(from + width) + cells.get(from - 1) + cells.get(from + 1);
                cells.put(to, around / 4);
            }
        }
    }

    /** Returns the angle by which the plate's lowest sine wave advances from one cell to the next along an axis. */
    private double angle(int axis) throws MPIException {
        return Math.PI / (grid.getTopo().getDim(axis) * (double) side + 1);
    }

    /** Returns the values of that wave over this tile, along an axis. */
    private double[] wave(int axis) throws MPIException {
        double angle = angle(axis);
        double first = grid.getTopo().getCoord(axis) * (double) side;
        double[] values = new double[width];
        for (int i = 0; i < width; i++) {
            values[i] = Math.sin(angle * (first + i));
        }
        return values;
    }

    /**
     * Runs the steps, and returns the largest error. A step shrinks a sine wave by a known factor, so the exact result
     * is known.
     */
    private double run(int steps) throws MPIException {
        double[] down = wave(0);
        double[] across = wave(1);
        for (int y = 1; y <= side; y++) {
            for (int x = 1; x <= side; x++) {
                cells.put(at(0, y, x), down[y] * across[x]);
            }
        }
        for (int step = 0; step < steps; step++) {
            exchangeHalos(step);
            relax(step);
        }
        double decay = Math.pow((Math.cos(angle(0)) + Math.cos(angle(1))) / 2, steps);
        double[] error = {0};
        for (int y = 1; y <= side; y++) {
            for (int x = 1; x <= side; x++) {
                error[0] = Math.max(error[0], Math.abs(cells.get(at(steps, y, x)) - decay * down[y] * across[x]));
            }
        }
        grid.allReduce(error, 1, MPI.DOUBLE, MPI.MAX);
        return error[0];
    }

    private void free() throws MPIException {
        window.free();
        row.free();
        column.free();
        grid.free();
    }

    public static void main(String[] arguments) throws MPIException {
        MPI.Init(arguments);
        int side = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 256;
        int steps = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 1000;
        if (side < 1 || steps < 1) {
            throw new IllegalArgumentException(
                    "the side, " + side + ", and the steps, " + steps + ", must be positive");
        }
        int[] tiles = new int[2];
        CartComm.createDims(MPI.COMM_WORLD.getSize(), tiles);
        Stencil stencil = new Stencil(MPI.COMM_WORLD.createCart(tiles, new boolean[2], false), side);

        double start = MPI.wtime();
        double error = stencil.run(steps);
        double seconds = MPI.wtime() - start;
        stencil.free();

        if (!(error <= TOLERANCE)) {
            throw new IllegalStateException("a cell is off by " + error);
        }
        if (MPI.COMM_WORLD.getRank() == 0) {
            double updates = (double) side * side * tiles[0] * tiles[1] * steps;
            System.out.printf(
                    "Verified %d steps on %d x %d tiles of %d x %d cells: %.0f million updates a second%n",
                    steps, tiles[0], tiles[1], side, side, updates / seconds / 1e6);
        }
        MPI.Finalize();
    }
}
