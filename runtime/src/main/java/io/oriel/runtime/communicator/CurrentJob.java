package io.oriel.runtime.communicator;

import io.oriel.runtime.Job;
import org.jspecify.annotations.Nullable;

/** The job that this process has joined, so that package {@code mpi} can be used in a program that did so itself. */
public final class CurrentJob {
    private static volatile @Nullable Job job;

    private CurrentJob() {}

    public static void set(Job joined) {
        job = joined;
    }

    /** Returns the process's job, after joining it if need be. */
    public static Job getOrJoin() {
        Job joined = job;
        return joined == null ? Job.join() : joined;
    }
}
