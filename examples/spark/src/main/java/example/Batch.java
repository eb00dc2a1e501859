package example;

import java.io.Serializable;
import java.util.Random;

/**
 * The samples of one partition for one step of sparse logistic regression. Sample i has the features from {@code i *
 * PER_SAMPLE} on, each with the value 1.
 */
record Batch(int[] features, boolean[] labels) implements Serializable {
    static final int FEATURES = 1 << 20;
    static final int SAMPLES = 512;
    static final int PER_SAMPLE = 16;
    private static final double RATE = 0.05;

    /** Makes up samples. Low features are frequent, as words are, and a label tells whether most features are even. */
    static Batch generate(int partition, int step) {
        var random = new Random(1_000_003L * partition + step);
        var batch = new Batch(new int[SAMPLES * PER_SAMPLE], new boolean[SAMPLES]);
        for (int sample = 0; sample < SAMPLES; sample++) {
            int even = 0;
            for (int i = sample * PER_SAMPLE; i < (sample + 1) * PER_SAMPLE; i++) {
                batch.features[i] = (int) Math.pow(FEATURES, 0.4 + 0.6 * random.nextDouble());
                even += 1 - batch.features[i] % 2;
            }
            batch.labels[sample] = 2 * even > PER_SAMPLE;
        }
        return batch;
    }

    /** Returns the weight of each of the batch's features. */
    double[] select(double[] model) {
        double[] weights = new double[features.length];
        for (int i = 0; i < weights.length; i++) {
            weights[i] = model[features[i]];
        }
        return weights;
    }

    /** Returns what gradient descent adds to each of those weights. */
    double[] updates(double[] weights) {
        double[] updates = new double[features.length];
        for (int sample = 0; sample < SAMPLES; sample++) {
            double error = (labels[sample] ? 1 : 0) - probability(weights, sample);
            for (int i = sample * PER_SAMPLE; i < (sample + 1) * PER_SAMPLE; i++) {
                updates[i] = RATE * error;
            }
        }
        return updates;
    }

    double accuracy(double[] model) {
        double[] weights = select(model);
        int right = 0;
        for (int sample = 0; sample < SAMPLES; sample++) {
            right += (probability(weights, sample) > 0.5) == labels[sample] ? 1 : 0;
        }
        return (double) right / SAMPLES;
    }

    private static double probability(double[] weights, int sample) {
        double sum = 0;
        for (int i = sample * PER_SAMPLE; i < (sample + 1) * PER_SAMPLE; i++) {
            sum += weights[i];
        }
        return 1 / (1 + Math.exp(-sum));
    }
}
