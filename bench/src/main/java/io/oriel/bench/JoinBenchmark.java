package io.oriel.bench;

import io.oriel.runtime.Job;
import io.oriel.runtime.JobConfig;
import java.util.Arrays;
import java.util.UUID;

/**
 * Prints how long the first join of a process takes, and the median of further joins from code. It runs as two ranks on one machine. Its
 * argument is a free port for the further jobs.
 */
public final class JoinBenchmark {
    private static final int JOINS = 21;

    private JoinBenchmark() {}

    public static void main(String[] arguments) {
        int port = Integer.parseInt(arguments[0]);
        long start = System.nanoTime();
        try (Job first = Job.join()) {
            double cold = millisSince(start);
            char[] token = UUID.randomUUID().toString().toCharArray();
            first.world().broadcast(token, 0);
            int rank = first.world().rank();
            JobConfig config = JobConfig.overTcp(rank, first.world().size(), "localhost", port, new String(token));
            double[] warm = new double[JOINS];
            for (int i = 0; i < JOINS; i++) {
                first.world().barrier();
                start = System.nanoTime();
                try (Job _ = Job.join(config)) {
                    warm[i] = millisSince(start);
                }
            }
            Arrays.sort(warm);
            System.out.printf("rank %d: first join %.0f ms, further joins %.1f ms%n", rank, cold, warm[JOINS / 2]);
        }
    }

    private static double millisSince(long start) {
        return (System.nanoTime() - start) / 1e6;
    }
}
