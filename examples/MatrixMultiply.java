import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.Order;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/**
 * Computes C = C + alpha × A × B in the style of Global Arrays. A rank draws a task from a shared counter, gets a tile
 * of A and a tile of B, and accumulates their scaled product into a tile of C, on whichever ranks those tiles are.
 *
 * <p>Usage: {@code bin/oriel run -n 4 examples/MatrixMultiply.java [TILES-A-SIDE]}
 */
public final class MatrixMultiply {
    private static final int TILE = 64;
    private static final double ALPHA = 0.5;

    /** A square matrix whose rows of tiles are distributed cyclically over the ranks. */
    private static final class Matrix implements AutoCloseable {
        private final Communicator world;
        private final int tiles;
        private final int side;
        private final Window window;

        /** The datatype of one tile within a row of tiles. */
        private final Datatype patch;

        Matrix(Communicator world, int tiles, IntBinaryOperator entry) {
            this.world = world;
            this.tiles = tiles;
            side = tiles * TILE;
            long[] band = {TILE, side};
            patch = Datatype.subarray(band, new long[] {TILE, TILE}, new long[] {0, 0}, Order.C, Datatype.DOUBLE);
            long bands = Math.ceilDiv(tiles - world.rank(), world.size());
            window = Window.allocate(world, bands * TILE * side, Datatype.DOUBLE);
            for (int row = 0; row < side; row++) {
                for (int column = 0; column < side && owner(row / TILE) == world.rank(); column++) {
                    long index = place(row / TILE, 0) + (long) (row % TILE) * side + column;
                    window.memory().setAtIndex(ValueLayout.JAVA_DOUBLE, index, entry.applyAsInt(row, column));
                }
            }
            window.lockAll();
            window.sync();
            world.barrier();
        }

        void get(int row, int column, double[] tile) {
            window.get(tile, tile.length, Datatype.DOUBLE, owner(row), place(row, column), 1, patch);
            window.flushLocal(owner(row));
        }

        void add(int row, int column, double factor, double[] tile) {
            window.accumulateScaled(
                    factor, tile, tile.length, Datatype.DOUBLE, owner(row), place(row, column), 1, patch);
            window.flushLocal(owner(row));
        }

        /** Makes the updates of all ranks visible. This method is collective. */
        void synchronise() {
            window.flushAll();
            world.barrier();
        }

        private int owner(int row) {
            return row % world.size();
        }

        private long place(int row, int column) {
            return (long) (row / world.size()) * TILE * side + (long) column * TILE;
        }

        @Override
        public void close() {
            window.unlockAll();
            window.close();
        }
    }

    private MatrixMultiply() {}

    // The elements are small integers, so that every sum is exact in any order.

    private static int entryOfA(int row, int column) {
        return (row + 2 * column) % 7 - 3;
    }

    private static int entryOfB(int row, int column) {
        return (3 * row + column) % 5 - 2;
    }

    private static int entryOfC(int row, int column) {
        return row - column;
    }

    /** Works until the tasks run out, and returns how many tasks this rank did. */
    private static long multiply(Window counter, Matrix a, Matrix b, Matrix c) {
        int tiles = c.tiles;
        double[] left = new double[TILE * TILE];
        double[] right = new double[TILE * TILE];
        double[] product = new double[TILE * TILE];
        for (long done = 0; ; done++) {
            int task = counter.fetchAndOp(1, Op.SUM, 0, 0);
            if (task >= tiles * tiles * tiles) {
                return done;
            }
            int row = task % tiles;
            int column = task / tiles % tiles;
            int inner = task / tiles / tiles;
            a.get(row, inner, left);
            b.get(inner, column, right);
            Arrays.fill(product, 0);
            for (int i = 0; i < TILE; i++) {
                for (int k = 0; k < TILE; k++) {
                    for (int j = 0; j < TILE; j++) {
                        product[i * TILE + j] += left[i * TILE + k] * right[k * TILE + j];
                    }
                }
            }
            c.add(row, column, ALPHA, product);
        }
    }

    /** Checks this rank's share of the tiles against the definition of the product. */
    private static void verify(Communicator world, Matrix c) {
        double[] tile = new double[TILE * TILE];
        for (int at = world.rank(); at < c.tiles * c.tiles; at += world.size()) {
            c.get(at / c.tiles, at % c.tiles, tile);
            for (int i = 0; i < tile.length; i++) {
                int row = at / c.tiles * TILE + i / TILE;
                int column = at % c.tiles * TILE + i % TILE;
                long sum = 0;
                for (int k = 0; k < c.side; k++) {
                    sum += (long) entryOfA(row, k) * entryOfB(k, column);
                }
                if (tile[i] != entryOfC(row, column) + ALPHA * sum) {
                    throw new IllegalStateException("C[" + row + "][" + column + "] is wrong: " + tile[i]);
                }
            }
        }
    }

    public static void main(String[] args) {
        int tiles = args.length > 0 ? Integer.parseInt(args[0]) : 8;
        try (Job job = Job.join();
                Matrix a = new Matrix(job.world(), tiles, MatrixMultiply::entryOfA);
                Matrix b = new Matrix(job.world(), tiles, MatrixMultiply::entryOfB);
                Matrix c = new Matrix(job.world(), tiles, MatrixMultiply::entryOfC);
                Window counter = Window.allocate(job.world(), 1, Datatype.INT);
                Epoch _ = counter.lockAll()) {
            Communicator world = job.world();
            long start = System.nanoTime();
            long done = multiply(counter, a, b, c);
            c.synchronise();
            double rate = 2.0 * c.side * c.side * c.side / (System.nanoTime() - start);
            verify(world, c);
            long[] tasks = world.allGather(done);
            if (world.rank() == 0) {
                System.out.printf(
                        "%d x %d product verified; tasks by rank: %s; %.2f GFLOP/s%n",
                        c.side, c.side, Arrays.toString(tasks), rate);
            }
        }
    }
}
