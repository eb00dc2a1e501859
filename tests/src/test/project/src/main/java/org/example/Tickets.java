package org.example;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;

public final class Tickets {
    private Tickets() {}

    static long draw(Communicator world) {
        try (Window counter = Window.allocate(world, 1, Datatype.LONG);
                Epoch _ = counter.lockAll()) {
            return counter.fetchAndOp(1L, Op.SUM, 0, 0);
        }
    }

    public static void main(String[] arguments) {
        try (Job job = Job.join()) {
            System.out.println("ticket " + draw(job.world()));
        }
    }
}
