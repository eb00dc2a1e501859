package io.oriel;

import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;

/**
 * The ranks that create a window together. Every communicator of a job is a team. Another MPI that hosts Oriel creates
 * a team for each of its own communicators. A window needs its team only while it is being created.
 */
public class Team {
    /** The rank of no process. A call that names it succeeds and does nothing. */
    public static final int PROC_NULL = -2;

    private final DefaultEngine engine;
    private final RankGroup group;
    private final Host host;
    private final int rank;

    /**
     * Creates a team. This call does not communicate.
     *
     * @param group the team's processes, taken from {@link Engine#group()}
     * @param host a host over the same processes, in the same order
     * @throws OrielException GROUP if the group and the host differ in size or in this process's rank
     */
    public Team(Engine engine, Group group, Host host) {
        this.engine = (DefaultEngine) engine;
        this.group = RankGroup.of(group);
        this.host = host;
        this.rank = host.rank();
        if (group.size() != host.size() || group.rank() != rank) {
            throw new OrielException(
                    ErrorClass.GROUP,
                    "this is rank %d of %d in the group, but rank %d of %d in the host"
                            .formatted(group.rank(), group.size(), rank, host.size()));
        }
    }

    /** Returns this process's rank, from 0 to {@code size() - 1}. */
    public final int rank() {
        return rank;
    }

    /** Returns the number of ranks. */
    public final int size() {
        return group.size();
    }

    /** Returns the team's processes, in rank order. */
    public final Group group() {
        return group;
    }

    final DefaultEngine engine() {
        return engine;
    }

    final Host host() {
        return host;
    }
}
