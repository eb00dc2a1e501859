import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.WindowContext;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * An embedding table whose rows are spread over all ranks. Each rank's worker threads read batches of rows and add gradients to them. The
 * ranks then write a checkpoint, restore it into a new window, and verify that no update was lost.
 *
 * <p>Usage: {@code bin/oriel run -n 4 examples/EmbeddingTable.java [STEPS-A-WORKER]}
 */
public final class EmbeddingTable {
    private static final int ROWS_A_RANK = 8192;
    private static final int WIDTH = 64;
    private static final int BATCH = 256;
    private static final int WORKERS = 2;

    /** Draws the next batch: the rank that owns each row, and the row's displacement there. */
    private static void draw(SplittableRandom random, int ranks, int[] owners, long[] places) {
        for (int i = 0; i < BATCH; i++) {
            owners[i] = random.nextInt(ranks);
            places[i] = (long) random.nextInt(ROWS_A_RANK) * WIDTH;
        }
    }

    private static void train(Window table, int ranks, long seed, int steps) {
        var random = new SplittableRandom(seed);
        int[] owners = new int[BATCH];
        long[] places = new long[BATCH];
        float[] rows = new float[BATCH * WIDTH];
        float[] gradients = new float[BATCH * WIDTH];
        try (WindowContext context = table.newContext()) {
            for (int step = 0; step < steps; step++) {
                draw(random, ranks, owners, places);
                // Other workers update these rows meanwhile, so they are read with NO_OP. A gather would be a data
                // race.
                context.scatterGetAccumulate(null, rows, WIDTH, Op.NO_OP, owners, places);
                context.flushLocalAll();
                for (int i = 0; i < rows.length; i++) {
                    gradients[i] = rows[i] >= 0 ? i % WIDTH : 0; // A real model would do more here.
                }
                context.scatterAccumulate(gradients, WIDTH, Op.SUM, owners, places);
            }
        }
    }

    /** Repeats all workers' draws, and returns how many values of this rank's rows are wrong. */
    private static long verify(MemorySegment shard, Communicator world, int steps) {
        int[] updates = new int[ROWS_A_RANK];
        int[] owners = new int[BATCH];
        long[] places = new long[BATCH];
        for (int seed = 0; seed < world.size() * WORKERS; seed++) {
            var random = new SplittableRandom(seed);
            for (int step = 0; step < steps; step++) {
                draw(random, world.size(), owners, places);
                for (int i = 0; i < BATCH; i++) {
                    updates[(int) (places[i] / WIDTH)] += owners[i] == world.rank() ? 1 : 0;
                }
            }
        }
        return IntStream.range(0, ROWS_A_RANK * WIDTH)
                .filter(i -> shard.getAtIndex(JAVA_FLOAT, i) != (float) (updates[i / WIDTH] * (i % WIDTH)))
                .count();
    }

    public static void main(String[] args) throws IOException {
        int steps = args.length > 0 ? Integer.parseInt(args[0]) : 2000;
        Path checkpoint = Files.createTempFile("embeddings", ".shard");
        try (Job job = Job.join();
                FileChannel file = FileChannel.open(checkpoint, READ, WRITE)) {
            Communicator world = job.world();
            MemorySegment saved = file.map(FileChannel.MapMode.READ_WRITE, 0, 4L * ROWS_A_RANK * WIDTH, Arena.ofAuto());
            long start = System.nanoTime();
            try (Window table = Window.allocate(world, ROWS_A_RANK * WIDTH, Datatype.FLOAT)) {
                try (Epoch _ = table.lockAll()) {
                    IntStream.range(0, WORKERS)
                            .mapToObj(worker -> CompletableFuture.runAsync(
                                    () -> train(table, world.size(), world.rank() * WORKERS + worker, steps),
                                    Thread.ofPlatform()::start))
                            .toList()
                            .forEach(CompletableFuture::join);
                }
                table.fence(); // All ranks' updates have arrived after this.
                saved.copyFrom(table.memory()).force();
            }
            double rate = 1e3 * world.size() * WORKERS * steps * BATCH / (System.nanoTime() - start);
            try (Window restored = Window.allocate(world, ROWS_A_RANK * WIDTH, Datatype.FLOAT)) {
                long wrong = world.allReduce(verify(restored.memory().copyFrom(saved), world, steps), Op.SUM);
                if (wrong > 0) {
                    throw new IllegalStateException(wrong + " values of the restored table are wrong");
                }
            }
            if (world.rank() == 0) {
                System.out.printf(
                        "%d rows restored and verified: %.2f million updates/s%n", world.size() * ROWS_A_RANK, rate);
            }
        } finally {
            Files.delete(checkpoint);
        }
    }
}
