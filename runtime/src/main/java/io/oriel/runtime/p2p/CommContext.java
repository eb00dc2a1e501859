package io.oriel.runtime.p2p;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.group.RankGroup;

/** What a communicator's messages and collectives share: its members, its job-wide number, and whether it is open. */
public final class CommContext {
    private final PointToPointEngine exchange;
    private final RankGroup members;
    private final long id;
    private final int rank;
    private volatile boolean freed;

    /** @param id not negative, and the same on all members */
    public CommContext(PointToPointEngine exchange, RankGroup members, long id) {
        this.exchange = exchange;
        this.members = members;
        this.id = id;
        this.rank = members.rank();
    }

    public PointToPointEngine exchange() {
        return exchange;
    }

    public RankGroup members() {
        return members;
    }

    public long id() {
        return id;
    }

    public int rank() {
        return rank;
    }

    public int size() {
        return members.size();
    }

    public void free() {
        freed = true;
    }

    /** Throws once the job is closed or the communicator freed. */
    public void checkOpen() {
        if (exchange.isClosed()) {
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
    public String place(String call) {
        int process = members.process(rank);
        return "rank " + process + (process == rank ? "" : " (" + rank + " in this communicator)") + ", "
                + ErrorContext.callMade(call);
    }
}
