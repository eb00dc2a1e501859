package io.oriel.runtime.communicator;

import io.oriel.runtime.Job;
import org.jspecify.annotations.Nullable;

/**
 * Holds the job that this process has joined, so that package {@code mpi} works in an application that called
 * {@code Job.join()} itself.
 */
public final class CurrentJob {
    private static volatile @Nullable Job job;

    private CurrentJob() {}

    public static void set(Job joined) {
        job = joined;
    }

    /** Returns the process's job, and joins it first if necessary. */
    public static Job getOrJoin() {
        Job joined = job;
        return joined == null ? Job.join() : joined;
    }
}
