import io.oriel.Epoch;
import io.oriel.Mutexes;
import io.oriel.Window;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * A work queue that grows as it is used. It is a linked list in a dynamic window, and each node is on the rank that
 * created it. The work is counting primes. A rank that takes a long range of numbers keeps one half, and queues the
 * other.
 *
 * <p>Usage: {@code bin/oriel run -n 4 examples/WorkQueue.java [LIMIT]}
 */
public final class WorkQueue {
    private static final long LONGEST_TASK = 4096;

    // A node has four longs, which are the next node's rank and address, and the two ends of a range of numbers.
    private static final int NEXT_RANK = 0;
    private static final int NEXT_ADDRESS = 1;
    private static final int FROM = 2;
    private static final int TO = 3;
    private static final int NODE_LONGS = 4;
    private static final long NO_RANK = -1;

    private final int rank;
    private final Window window;
    private final Mutexes mutex;
    private final Arena arena;

    /** The address on rank 0 of the first node's rank and address. The count of finished numbers follows them. */
    private final long head;

    private final long done;

    private WorkQueue(Communicator world, Window window, Mutexes mutex, Arena arena) {
        this.rank = world.rank();
        this.window = window;
        this.mutex = mutex;
        this.arena = arena;
        long[] address = {rank == 0 ? attach(NO_RANK, 0, 0) : 0};
        world.broadcast(address, 0);
        head = address[0];
        done = head + 2 * Long.BYTES;
    }

    private long attach(long... values) {
        MemorySegment memory = Window.allocMem((long) values.length * Long.BYTES, arena);
        MemorySegment.copy(values, 0, memory, ValueLayout.JAVA_LONG, 0, values.length);
        window.sync();
        return window.attach(memory);
    }

    private void push(long from, long to) {
        try (Epoch _ = mutex.lock(0)) {
            long[] first = read(0, head, 2);
            long node = attach(first[NEXT_RANK], first[NEXT_ADDRESS], from, to);
            setHead(rank, node);
        }
    }

    /** Removes and returns the first node, or returns an empty array if the queue is empty. */
    private long[] pop() {
        try (Epoch _ = mutex.lock(0)) {
            long[] first = read(0, head, 2);
            if (first[NEXT_RANK] == NO_RANK) {
                return new long[0];
            }
            long[] node = read((int) first[NEXT_RANK], first[NEXT_ADDRESS], NODE_LONGS);
            setHead(node[NEXT_RANK], node[NEXT_ADDRESS]);
            return node;
        }
    }

    private long[] read(int owner, long address, int longs) {
        long[] values = new long[longs];
        window.rget(values, owner, address).await();
        return values;
    }

    private void setHead(long owner, long address) {
        window.put(new long[] {owner, address}, 0, head);
        window.flush(0);
    }

    /** Works until all numbers below the limit are done, and returns how many primes this rank found. */
    private long work(long limit) {
        long primes = 0;
        while (window.fetchAndOp(0L, Op.NO_OP, 0, done) < limit) {
            long[] task = pop();
            if (task.length == 0) {
                window.sync();
                continue;
            }
            long from = task[FROM];
            long to = task[TO];
            for (; to - from > LONGEST_TASK; to = (from + to) / 2) {
                push((from + to) / 2, to);
            }
            for (long number = from; number < to; number++) {
                primes += isPrime(number) ? 1 : 0;
            }
            window.accumulate(to - from, Op.SUM, 0, done);
        }
        return primes;
    }

    private static boolean isPrime(long number) {
        for (long divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0) {
                return false;
            }
        }
        return number >= 2;
    }

    private static long sieve(int limit) {
        boolean[] composite = new boolean[limit];
        long primes = 0;
        for (int number = 2; number < limit; number++) {
            primes += composite[number] ? 0 : 1;
            for (long multiple = (long) number * number; !composite[number] && multiple < limit; multiple += number) {
                composite[(int) multiple] = true;
            }
        }
        return primes;
    }

    public static void main(String[] args) {
        int limit = args.length > 0 ? Integer.parseInt(args[0]) : 2_000_000;
        try (Job job = Job.join();
                Arena arena = Arena.ofShared();
                Window window = Window.createDynamic(job.world());
                Mutexes mutex = Mutexes.create(job.world(), 1);
                Epoch _ = window.lockAll()) {
            Communicator world = job.world();
            WorkQueue queue = new WorkQueue(world, window, mutex, arena);
            if (world.rank() == 0) {
                queue.push(0, limit);
            }
            long primes = world.allReduce(queue.work(limit), Op.SUM);
            if (world.rank() == 0) {
                if (primes != sieve(limit)) {
                    throw new IllegalStateException("counted " + primes + " primes, but there are " + sieve(limit));
                }
                System.out.println(primes + " primes below " + limit + ", verified");
            }
        }
    }
}
