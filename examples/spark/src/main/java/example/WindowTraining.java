package example;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.runtime.JobConfig;
import java.io.Serializable;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.api.java.JavaRDD;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** Trains in one barrier stage. Each task is a rank, and feature f has its weight on rank {@code f % size}. */
final class WindowTraining {
    private WindowTraining() {}

    /** Returns the weights. If {@code failsOnce} is true, one task of the stage's first attempt fails midway. */
    static double[] train(JavaRDD<Batch[]> partitions, boolean failsOnce) {
        ClassTag<Shard> tag = ClassTag.apply(Shard.class);
        Task task = batches -> Iterator.single(runTask(batches.next(), failsOnce));
        // Spark repeats a failed barrier stage only if a shuffle follows it.
        List<Shard> shards = JavaRDD.fromRDD(partitions.rdd().barrier().mapPartitions(task, false, tag), tag)
                .repartition(1)
                .collect();
        double[] model = new double[Batch.FEATURES];
        for (Shard shard : shards) {
            if (failsOnce && shard.attempt() == 0) {
                throw new AssertionError("the stage was not repeated");
            }
            for (int feature = shard.rank(); feature < model.length; feature += shards.size()) {
                model[feature] = shard.weights()[feature / shards.size()];
            }
        }
        return model;
    }

    private record Shard(int rank, int attempt, double[] weights) implements Serializable {}

    /** Spark has barrier stages only in its Scala API. */
    private interface Task extends scala.Function1<Iterator<Batch[]>, Iterator<Shard>>, Serializable {}

    private static Shard runTask(Batch[] batches, boolean failsOnce) {
        BarrierTaskContext task = BarrierTaskContext.get();
        JobConfig config = JobConfig.overAllGather(
                task.partitionId(),
                task.numPartitions(),
                mine -> Arrays.stream(task.allGather(Base64.getEncoder().encodeToString(mine)))
                        .map(Base64.getDecoder()::decode)
                        .toArray(byte[][]::new));
        try (Job job = Job.join(config)) {
            try {
                boolean fails = failsOnce && task.stageAttemptNumber() == 0 && task.partitionId() == 0;
                double[] weights = descend(job.world(), batches, fails ? batches.length / 2 : -1);
                return new Shard(task.partitionId(), task.stageAttemptNumber(), weights);
            } catch (RuntimeException | Error e) {
                // The other tasks' calls now throw, and Spark repeats the stage.
                job.abort(1);
                throw e;
            }
        }
    }

    private static double[] descend(Communicator world, Batch[] batches, int failingStep) {
        int size = world.size();
        int[] owners = new int[Batch.SAMPLES * Batch.PER_SAMPLE];
        long[] places = new long[owners.length];
        double[] weights = new double[owners.length];
        // Closing the job closes the window.
        Window model = Window.allocate(world, Math.ceilDiv(Batch.FEATURES, size), Datatype.DOUBLE);
        model.fence();
        for (int step = 0; step < batches.length; step++) {
            if (step == failingStep) {
                throw new IllegalStateException("this task fails on purpose");
            }
            int[] features = batches[step].features();
            Arrays.setAll(owners, i -> features[i] % size);
            Arrays.setAll(places, i -> features[i] / size);
            model.gather(weights, 1, owners, places);
            model.fence();
            model.scatterAccumulate(batches[step].updates(weights), 1, Op.SUM, owners, places);
            model.fence();
        }
        return model.memory().toArray(ValueLayout.JAVA_DOUBLE);
    }
}
