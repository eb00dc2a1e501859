package io.oriel.junit;

import static org.junit.jupiter.api.Assertions.assertAll;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps idle jobs for later tests, because starting JVMs costs far more than most tests. JUnit closes the pool last.
 */
final class JobPool implements AutoCloseable {
    /** Each idle rank takes about 100 MiB. */
    private static final int MAX_IDLE_RANKS = 64;

    /** The idle jobs, the least recently used first. */
    private final List<TestJob> idle = new ArrayList<>();

    /** Returns a job that only the caller uses. */
    synchronized TestJob take(JobKey configuration) throws IOException {
        for (TestJob job : idle) {
            if (job.configuration().equals(configuration)) {
                idle.remove(job);
                return job;
            }
        }
        return new TestJob(configuration);
    }

    synchronized void giveBack(TestJob job) throws IOException {
        if (!job.isReusable()) {
            job.close();
            return;
        }
        idle.add(job);
        while (idle.stream().mapToInt(each -> each.configuration().size()).sum() > MAX_IDLE_RANKS) {
            idle.removeFirst().close();
        }
    }

    @Override
    public synchronized void close() {
        assertAll(idle.stream().map(job -> job::finish));
    }
}
