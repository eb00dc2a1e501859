import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;

/**
 * A hash table that is spread over all ranks. Each rank fills and queries it without the owners of the slots taking
 * part.
 *
 * <p>Usage: {@code bin/oriel run -n 4 examples/HashTable.java [KEYS-A-RANK]}
 */
public final class HashTable {
    /** Window memory starts as zeros, so 0 marks an empty slot and cannot be a key. */
    private static final long EMPTY = 0;

    private static final long MISSING = -1;

    /** Each rank holds this many slots. A slot has a key and then its value. */
    private final long slots;

    private final int ranks;
    private final Window window;

    private HashTable(Window window, long slots, int ranks) {
        this.window = window;
        this.slots = slots;
        this.ranks = ranks;
    }

    /** Stores a key in the first free slot at or after the one that it hashes to, on whichever rank that is. */
    void put(long key, long value) {
        for (long slot = home(key); ; slot = next(slot)) {
            long found = window.compareAndSwap(EMPTY, key, owner(slot), place(slot));
            if (found == EMPTY || found == key) {
                window.putLong(value, owner(slot), place(slot) + 1);
                return;
            }
        }
    }

    long get(long key) {
        for (long slot = home(key); ; slot = next(slot)) {
            long found = window.getLong(owner(slot), place(slot));
            if (found == key) {
                return window.getLong(owner(slot), place(slot) + 1);
            }
            if (found == EMPTY) {
                return MISSING;
            }
        }
    }

    private long home(long key) {
        long hash = key * 0x9e3779b97f4a7c15L;
        return Math.unsignedMultiplyHigh((hash ^ (hash >>> 32)) * 0xd6e8feb86659fd93L, slots * ranks);
    }

    private long next(long slot) {
        return slot + 1 == slots * ranks ? 0 : slot + 1;
    }

    private int owner(long slot) {
        return (int) (slot / slots);
    }

    private long place(long slot) {
        return 2 * (slot % slots);
    }

    private static long valueOf(long key) {
        return 3 * key + 1;
    }

    public static void main(String[] args) {
        long keys = args.length > 0 ? Long.parseLong(args[0]) : 1_000_000;
        try (Job job = Job.join();
                Window window = Window.allocate(job.world(), 4 * keys, Datatype.LONG);
                Epoch _ = window.lockAll()) {
            Communicator world = job.world();
            HashTable table = new HashTable(window, 2 * keys, world.size());
            long total = keys * world.size();

            world.barrier();
            long start = System.nanoTime();
            long mine = 1 + world.rank() * keys;
            for (long key = mine; key < mine + keys; key++) {
                table.put(key, valueOf(key));
            }
            window.flushAll();
            world.barrier();
            long filled = System.nanoTime();

            // Each rank looks up the keys of the next rank, and as many keys that nobody stored.
            long theirs = 1 + (world.rank() + 1) % world.size() * keys;
            long wrong = 0;
            for (long key = theirs; key < theirs + keys; key++) {
                wrong += table.get(key) == valueOf(key) ? 0 : 1;
                wrong += table.get(key + total) == MISSING ? 0 : 1;
            }
            wrong = world.allReduce(wrong, Op.SUM);
            long queried = System.nanoTime();

            if (wrong > 0) {
                throw new IllegalStateException(wrong + " look-ups gave the wrong answer");
            }
            if (world.rank() == 0) {
                System.out.printf(
                        "%d keys on %d ranks, all verified: %.2f million inserts/s, %.2f million look-ups/s%n",
                        total, world.size(), 1e3 * total / (filled - start), 2e3 * total / (queried - filled));
            }
        }
    }
}
