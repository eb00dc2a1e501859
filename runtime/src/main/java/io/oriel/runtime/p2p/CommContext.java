package io.oriel.runtime.p2p;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.group.RankGroup;

/** What a communicator's messages and collectives share: its members, its job-wide number, and whether it is open. */
public final class CommContext {
    private final PointToPointEngine engine;
    private final RankGroup group;
    private final long id;
    private final int rank;
    private volatile boolean freed;

    /** @param id not negative, and the same on all members */
    public CommContext(PointToPointEngine p2p, RankGroup members, long id) {
        this.engine = p2p;
        this.group = members;
        this.id = id;
        this.rank = members.rank();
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

    /** Throws once the job is closed or the communicator freed. */
    public void checkOpen() {
        if (engine.isClosed()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
        if (freed) {
            throw new OrielException(ErrorClass.COMM, "the communicator is closed");
        }
    }

    /** Throws an error of the given class unless a rank is a member's. */
    public void checkRank(int other, String role, ErrorClass errorClass) {
        if (other < 0 || other >= size()) {
            throw new OrielException(
                    errorClass, role + " " + other + " is not a rank of a communicator of size " + size());
        }
    }

    /** Says who is in which call, for the front of an error message. */
    public String errorContext(String call) {
        int worldRank = group.worldRank(rank);
        return "rank " + worldRank + (worldRank == rank ? "" : " (" + rank + " in this communicator)") + ", "
                + ErrorContext.calledMethod(call);
    }
}
