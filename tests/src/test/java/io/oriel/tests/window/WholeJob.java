package io.oriel.tests.window;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.oriel.cluster.Cluster;
import io.oriel.junit.Setup;
import io.oriel.launcher.JavaArguments;
import io.oriel.launcher.JobExit;
import io.oriel.launcher.LocalLauncher;
import io.oriel.launcher.OutputOptions;
import io.oriel.launcher.RankCommand;
import io.oriel.runtime.Job;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Runs a main class as a separate job.
 *
 * @param route the name of one of {@link OnEveryTransport}'s setups
 * @param variables environment variables to add to those of the setup
 */
record WholeJob(String route, int ranks, Map<String, String> variables) {
    private static final String ROUTE_PROPERTY = "oriel.test.route";

    record Ending(int status, String output) {}

    static List<String> routes() {
        return setups().stream().map(Setup::name).toList();
    }

    private static List<Setup> setups() {
        return AnnotationSupport.findRepeatableAnnotations(OnEveryTransport.class, Setup.class);
    }

    private static Setup setup(String route) {
        return setups().get(routes().indexOf(route));
    }

    /** Joins the job. The main class calls this method in place of {@link Job#join}. */
    static Job join() {
        for (Class<? extends Runnable> step :
                setup(System.getProperty(ROUTE_PROPERTY)).beforeJoin()) {
            ReflectionSupport.newInstance(step).run();
        }
        return Job.join();
    }

    /** Runs a job of a test's size, and returns all that it printed. */
    Ending run(Class<?> main, String... arguments) throws IOException, InterruptedException {
        var output = new ByteArrayOutputStream();
        List<String> words = new ArrayList<>(List.of(setup(route).jvmOptions()));
        words.add(main.getName());
        words.addAll(List.of(arguments));
        JobExit outcome = run(words, new OutputOptions(output, output, false), Duration.ofMinutes(2));
        return new Ending(outcome.status(), output.toString(UTF_8) + outcome.reason());
    }

    /** Runs the ranks with these arguments of {@code java}, and this JVM's class path. */
    JobExit run(List<String> javaArguments, OutputOptions output, Duration limit)
            throws IOException, InterruptedException {
        Setup setup = setup(route);
        Map<String, String> environment = new HashMap<>();
        for (String variable : setup.environment()) {
            String[] parts = variable.split("=", 2);
            environment.put(parts[0], parts[1]);
        }
        environment.putAll(variables);
        List<String> words = new ArrayList<>(
                List.of("-ea", "-D" + ROUTE_PROPERTY + "=" + route, "-cp", System.getProperty("java.class.path")));
        words.addAll(javaArguments);
        List<String> command = RankCommand.command(JavaArguments.parse(words, System.getenv()), System.getenv());
        try (Cluster cluster = setup.hosts() > 1 ? new Cluster(setup.hosts()) : null;
                LocalLauncher job = new LocalLauncher(ranks, output)) {
            job.start(cluster == null ? command : cluster.onHostOfRank(command), environment, false);
            job.cancel(job.outcome()
                    .completeOnTimeout(new JobExit(1, "the job timed out"), limit.toSeconds(), SECONDS)
                    .join());
            return job.await();
        }
    }
}
