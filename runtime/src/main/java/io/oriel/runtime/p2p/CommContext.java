package io.oriel.runtime.p2p;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.group.RankGroup;

/**
 * The state that a communicator's messages and collectives share, which is its group, its context id, and whether it is
 * open.
 */
public final class CommContext {
    private final PointToPointEngine engine;
    private final RankGroup group;
    private final long id;
    private final int rank;
    private volatile boolean freed;

    /**
     * Creates a context.
     *
     * @param id a number that is not negative, and is the same on all members
     */
    public CommContext(PointToPointEngine engine, RankGroup group, long id) {
        this.engine = engine;
        this.group = group;
        this.id = id;
        this.rank = group.rank();
    }

    public PointToPointEngine engine() {
        return engine;
    }

    public RankGroup group() {
        return group;
    }

    public long id() {
        return id;
    }

    public int rank() {
        return rank;
    }

    public int size() {
        return group.size();
    }

    public void free() {
        freed = true;
    }

    /** Throws if the job is closed or revoked, or the communicator has been freed. */
    public void checkOpen() {
        if (engine.isClosed()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
        if (engine.core.failure().isSurvived()) {
            engine.core.failure().awaitRevoked();
            throw engine.core.failure().toException();
        }
        if (freed) {
            throw new OrielException(ErrorClass.COMM, "the communicator is closed");
        }
    }

    /** Throws an error of the given class unless a rank is in the group. */
    public void checkRank(int other, String role, ErrorClass errorClass) {
        if (other < 0 || other >= size()) {
            throw new OrielException(
                    errorClass, role + " " + other + " is not a rank of a communicator of size " + size());
        }
    }

    /** Returns the rank and the call, for the beginning of an error message. */
    public String errorContext(String call) {
        int worldRank = group.worldRank(rank);
        return "rank " + worldRank + (worldRank == rank ? "" : " (" + rank + " in this communicator)") + ", "
                + ErrorContext.calledMethod(call);
    }
}
