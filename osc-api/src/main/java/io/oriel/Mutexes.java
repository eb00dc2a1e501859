package io.oriel;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.JobFailure;
import io.oriel.wireup.CollectiveCheck;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A set of mutexes that the ranks of a team share. Each mutex is fair, which means that waiters get it in the order in
 * which they asked. A mutex belongs to the thread that locked it, and is not reentrant.
 *
 * <p>A mutex protects whatever the program decides, and unlocking it completes no operation. So flush a window before
 * you unlock.
 *
 * {@snippet :
 * try (Epoch _ = mutexes.lock(bucket)) {
 *     table.putLong(table.getLong(owner, bucket) + 1, owner, bucket);
 *     table.flush(owner);
 * }
 * }
 */
public final class Mutexes implements AutoCloseable {
    /** The largest number of mutexes in one set. Each takes about 40 bytes on every rank. */
    private static final int MAX_COUNT = 1 << 24;

    private final Window window;
    private final McsMutexes mcs;

    /** An {@link Error} may leave a mutex's queue half changed, so it is recorded here and fails the job. */
    private final JobFailure jobFailure;

    private final int rank;
    private final int count;
    private final AtomicReferenceArray<@Nullable Epoch> unlocks;
    private final AtomicBoolean closed = new AtomicBoolean();

    private Mutexes(Team team, int count, Window window) {
        this.window = window;
        this.rank = team.rank();
        this.count = count;
        jobFailure = team.engine().core().failure();
        window.setName("mutexes");
        window.lockAll(Assertion.NO_CHECK);
        mcs = new McsMutexes(window, count, team.engine().core().idleStrategy());
        unlocks = new AtomicReferenceArray<>(count);
    }

    /**
     * Creates mutexes that are numbered from 0 to {@code count - 1}. This call is collective.
     *
     * @throws OrielException on every rank: COUNT unless the count is from 1 to 2<sup>24</sup>, or NOT_SAME if the
     *     ranks pass different counts
     */
    public static Mutexes create(Team team, int count) {
        if (team == null) {
            throw new OrielException(ErrorClass.COMM, "Mutexes.create: the team is null");
        }
        ByteBuffer[] counts = CollectiveCheck.allGather(team.host(), () -> {
            if (count < 1 || count > MAX_COUNT) {
                throw new OrielException(ErrorClass.COUNT, "there can be 1 to " + MAX_COUNT + " mutexes, not " + count);
            }
            return ByteBuffer.allocate(Integer.BYTES).putInt(count).array();
        });
        for (int rank = 0; rank < counts.length; rank++) {
            if (!counts[rank].equals(counts[0])) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "rank 0 asks for %d mutexes, but rank %d for %d"
                                .formatted(counts[0].getInt(0), rank, counts[rank].getInt(0)));
            }
        }
        return new Mutexes(team, count, Window.allocate(team, McsMutexes.words(count, team.size()), Datatype.INT));
    }

    /**
     * Waits for a mutex and takes it. Closing the result unlocks it.
     *
     * @throws OrielException RMA_SYNC if this thread holds it already
     */
    public Epoch lock(int mutex) {
        check("lock", mutex, false);
        try {
            mcs.lock(mutex);
        } catch (Error e) {
            jobFailure.record(e);
            throw e;
        }
        Epoch unlock = unlocks.get(mutex);
        if (unlock == null) {
            unlock = () -> unlock(mutex);
            unlocks.set(mutex, unlock);
        }
        return unlock;
    }

    /** Takes a mutex and returns true if nobody holds it or waits for it. Otherwise it returns false at once. */
    public boolean tryLock(int mutex) {
        check("tryLock", mutex, false);
        try {
            return mcs.tryLock(mutex);
        } catch (Error e) {
            jobFailure.record(e);
            throw e;
        }
    }

    /**
     * Releases a mutex, and hands it to its next waiter.
     *
     * @throws OrielException RMA_SYNC if this thread does not hold it
     */
    public void unlock(int mutex) {
        check("unlock", mutex, true);
        try {
            mcs.unlock(mutex);
        } catch (Error e) {
            jobFailure.record(e);
            throw e;
        }
    }

    /**
     * Ends this rank's use of the mutexes. It does not wait for the other ranks, which can go on using them.
     *
     * @throws OrielException RMA_SYNC if this rank holds a mutex or waits for one
     */
    @Override
    public void close() {
        for (int mutex = 0; mutex < count; mutex++) {
            if (mcs.isWanted(mutex)) {
                throw error("close", ErrorClass.RMA_SYNC, "mutex " + mutex + " is still held");
            }
        }
        if (closed.compareAndSet(false, true)) {
            window.unlockAll();
            window.close();
        }
    }

    private void check(String call, int mutex, boolean held) {
        if (closed.get()) {
            throw error(call, ErrorClass.WIN, "the mutexes are closed");
        }
        if (mutex < 0 || mutex >= count) {
            throw error(call, ErrorClass.ARG, "mutex " + mutex + " is not among 0 to " + (count - 1));
        }
        if (mcs.isHeldByCurrentThread(mutex) != held) {
            throw error(
                    call, ErrorClass.RMA_SYNC, "this thread " + (held ? "does not hold" : "holds") + " mutex " + mutex);
        }
    }

    private OrielException error(String call, ErrorClass errorClass, String reason) {
        return new OrielException(errorClass, "rank " + rank + ", Mutexes." + call + ": " + reason);
    }
}
