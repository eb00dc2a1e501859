import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.runtime.Job;
import java.lang.foreign.MemorySegment;

/**
 * A pipeline with one stage on each rank. Rank 0 makes blocks, each later rank transforms them, and the last rank verifies them. A stage
 * puts a block into one of the next stage's slots with a notification, and a second counter tells it when a slot is free again.
 *
 * <p>Usage: {@code bin/oriel run -n 4 examples/Pipeline.java [BLOCKS]}
 */
public final class Pipeline {
    private static final int SLOTS = 8;
    private static final int WORDS = 512;

    // Each rank counts the blocks that have arrived in its slots, and those that the next stage has taken out of its
    // own.
    private static final int ARRIVED = 0;
    private static final int TAKEN = 1;

    private static long transform(long word, int stage) {
        return 31 * word + stage;
    }

    /** Returns what a word of a block is once it has passed some stages. */
    private static long expected(long block, int word, int stages) {
        long value = block * WORDS + word;
        for (int stage = 0; stage < stages; stage++) {
            value = transform(value, stage);
        }
        return value;
    }

    private static void runStage(Window slots, int stage, int stages, long blocks) {
        long[] words = new long[WORDS];
        for (long block = 0; block < blocks; block++) {
            long slot = block % SLOTS * WORDS;
            if (stage > 0) {
                slots.awaitNotifications(ARRIVED, block + 1);
                MemorySegment.copy(slots.memory(), JAVA_LONG, slot * Long.BYTES, words, 0, WORDS);
                slots.sendNotification(stage - 1, TAKEN);
            }
            for (int word = 0; word < WORDS; word++) {
                words[word] = transform(stage == 0 ? expected(block, word, 0) : words[word], stage);
                if (stage == stages - 1 && words[word] != expected(block, word, stages)) {
                    throw new IllegalStateException("word " + word + " of block " + block + " is wrong");
                }
            }
            if (stage < stages - 1) {
                slots.awaitNotifications(TAKEN, block + 1 - SLOTS);
                slots.putNotify(words, stage + 1, slot, ARRIVED);
                slots.flushLocal(stage + 1); // The next block may now overwrite the array.
            }
        }
    }

    public static void main(String[] args) {
        long blocks = args.length > 0 ? Long.parseLong(args[0]) : 100_000;
        try (Job job = Job.join();
                Window slots = Window.allocate(job.world(), SLOTS * WORDS, Datatype.LONG);
                Epoch _ = slots.lockAll()) {
            int stages = job.world().size();
            long start = System.nanoTime();
            runStage(slots, job.world().rank(), stages, blocks);
            if (job.world().rank() == stages - 1) {
                System.out.printf(
                        "%d blocks verified after %d stages: %.0f MB/s%n",
                        blocks, stages, 1e3 * blocks * WORDS * Long.BYTES / (System.nanoTime() - start));
            }
        }
    }
}
