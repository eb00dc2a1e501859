package io.oriel.tests.check;

import io.oriel.runtime.Communicator;
import io.oriel.runtime.communicator.JobCommunicator;

/** Gives a test the findings of its own job. */
final class CheckedJob {
    private CheckedJob() {}

    /** Returns the reports since the last call on rank 0, and null on the others. This is collective. */
    static String takeFindings(Communicator world) {
        world.barrier();
        String findings =
                world.rank() == 0 ? JobCommunicator.of(world).checker().takeFindings() : null;
        world.barrier();
        return findings;
    }
}
