package io.oriel.tests.window;

import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.verbs.CaseReport;

/** Runs one random program on each kind of window, and reports each as a case. The first failure ends the job. */
public final class RandomSeedsProgram {
    private RandomSeedsProgram() {}

    static void main() {
        Job job = Job.join();
        Communicator world = job.world();
        for (int seed = 0; seed < WindowKind.values().length; seed++) {
            int mostBytes = seed % 2 == 0 ? RandomProgram.LARGE : RandomProgram.SMALL;
            String name = "seed " + seed + ", at most " + mostBytes + " bytes";
            if (!CaseReport.isSelected(name)) {
                continue;
            }
            try {
                RandomProgram.run(world, seed, mostBytes);
                world.barrier();
            } catch (RuntimeException | AssertionError failure) {
                CaseReport.print(name, failure);
                job.abort(1);
            }
            if (world.rank() == 0) {
                CaseReport.print(name, null);
            }
        }
        job.close();
    }
}
