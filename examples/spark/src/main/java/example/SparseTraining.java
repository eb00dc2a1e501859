package example;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/**
 * Trains one sparse model with Spark's broadcast and {@code treeAggregate}, and then with its weights in a window, and
 * checks that the results agree. The arguments are the numbers of tasks and of steps. With a third argument, a further
 * run has a task that fails, so that Spark repeats the stage.
 */
public final class SparseTraining {
    private record Update(int[] features, double[] amounts) implements Serializable {}

    private record Result(double[] model, double seconds) {}

    private SparseTraining() {}

    public static void main(String[] arguments) {
        int tasks = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 2;
        int steps = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 200;
        try (var spark = new JavaSparkContext(new SparkConf().setAppName("sparse training"))) {
            JavaRDD<Batch[]> partitions = spark.parallelize(
                            IntStream.range(0, tasks).boxed().toList(), tasks)
                    .map(partition -> IntStream.range(0, steps)
                            .mapToObj(step -> Batch.generate(partition, step))
                            .toArray(Batch[]::new))
                    .cache();
            partitions.count();

            Result expected = timed(() -> trainWithBroadcast(spark, partitions, steps));
            double accuracy = Batch.generate(tasks, 0).accuracy(expected.model());
            System.out.printf("broadcast and treeAggregate: %.2f s, accuracy %.2f%n", expected.seconds(), accuracy);
            compare("window, first job", timed(() -> WindowTraining.train(partitions, false)), expected);
            compare("window, second job", timed(() -> WindowTraining.train(partitions, false)), expected);
            if (arguments.length > 2) {
                compare("window, after a failed task", timed(() -> WindowTraining.train(partitions, true)), expected);
            }
        }
    }

    private static double[] trainWithBroadcast(JavaSparkContext spark, JavaRDD<Batch[]> partitions, int steps) {
        double[] model = new double[Batch.FEATURES];
        for (int i = 0; i < steps; i++) {
            int step = i;
            Broadcast<double[]> weights = spark.broadcast(model);
            List<Update> updates = partitions.treeAggregate(
                    new ArrayList<Update>(),
                    (all, batches) -> {
                        Batch batch = batches[step];
                        all.add(new Update(batch.features(), batch.updates(batch.select(weights.value()))));
                        return all;
                    },
                    (all, more) -> {
                        all.addAll(more);
                        return all;
                    });
            weights.destroy();
            for (Update update : updates) {
                for (int k = 0; k < update.features().length; k++) {
                    model[update.features()[k]] += update.amounts()[k];
                }
            }
        }
        return model;
    }

    private static void compare(String name, Result result, Result expected) {
        for (int feature = 0; feature < Batch.FEATURES; feature++) {
            // Only the order of the additions differs.
            if (!(Math.abs(result.model()[feature] - expected.model()[feature]) < 1e-9)) {
                throw new AssertionError(name + ": the weight of feature " + feature + " is wrong");
            }
        }
        System.out.printf(
                "%s: %.2f s, %.1f times as fast, verified%n",
                name, result.seconds(), expected.seconds() / result.seconds());
    }

    private static Result timed(Supplier<double[]> training) {
        long start = System.nanoTime();
        double[] model = training.get();
        return new Result(model, (System.nanoTime() - start) / 1e9);
    }
}
