package io.oriel.junit;

import java.lang.reflect.AnnotatedElement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.AnnotationSupport;

/** Turns an {@link MpiTest} into one run for each job size, setup and transport. */
final class MpiExtension implements TestTemplateInvocationContextProvider {
    private static final String TRANSPORTS_PARAMETER = "oriel.transports";
    private static final String EXCLUDED_RUNS_PARAMETER = "oriel.excludedRuns";

    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return AnnotationSupport.isAnnotated(context.getTestMethod(), MpiTest.class);
    }

    /** Returns true, because all runs of a test may be excluded. */
    @Override
    public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
        return true;
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        MpiTest test = AnnotationSupport.findAnnotation(context.getTestMethod(), MpiTest.class)
                .orElseThrow();
        if (Arrays.stream(test.ranks()).min().orElse(0) < 1 || test.timeoutSeconds() < 1) {
            throw new ExtensionConfigurationException(
                    "@MpiTest needs counts of ranks and a time-out of at least 1, but has ranks = "
                            + Arrays.toString(test.ranks()) + " and timeoutSeconds = " + test.timeoutSeconds());
        }
        Duration timeout = Duration.ofSeconds(test.timeoutSeconds());
        List<Setup> setups = setups(context);
        String excluded =
                context.getConfigurationParameter(EXCLUDED_RUNS_PARAMETER).orElse("");
        var runs = new ArrayList<RankInvocation>();
        for (int size : test.ranks()) {
            String count = size == 1 ? "1 rank" : size + " ranks";
            if (setups.isEmpty()) {
                runs.add(new RankInvocation(
                        count, JobKey.plain(size, test.standalone()).checkedIf(test.check()), timeout, test.threads()));
            }
            for (Setup setup : setups) {
                if (counts(test, setup).contains(size)) {
                    JobKey configuration =
                            JobKey.of(size, test.standalone(), setup).checkedIf(test.check());
                    runs.add(new RankInvocation(count + ", " + setup.name(), configuration, timeout, test.threads()));
                }
            }
        }
        List<String> transports = transports(test, context);
        return runs.stream().filter(run -> !run.name().matches(excluded)).flatMap(run -> run.onEach(transports));
    }

    /** Returns the job sizes for a setup. There is always at least one, so that no setup misses a test unnoticed. */
    private static List<Integer> counts(MpiTest test, Setup setup) {
        List<Integer> all = IntStream.of(test.ranks())
                .boxed()
                .sorted(Comparator.reverseOrder())
                .toList();
        if (setup.onlyRanks().length == 0) {
            return all;
        }
        return IntStream.of(setup.onlyRanks())
                .mapToObj(wanted -> Collections.min(all, Comparator.comparingInt(count -> Math.abs(count - wanted))))
                .toList();
    }

    private static List<String> transports(MpiTest test, ExtensionContext context) {
        String names = test.transports().length > 0
                ? String.join(",", test.transports())
                : context.getConfigurationParameter(TRANSPORTS_PARAMETER).orElse("");
        return Stream.of(names.split(","))
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    }

    private static List<Setup> setups(ExtensionContext context) {
        Optional<AnnotatedElement> element = context.getElement();
        List<Setup> own = AnnotationSupport.findRepeatableAnnotations(element, Setup.class);
        return own.isEmpty() ? context.getParent().map(MpiExtension::setups).orElse(own) : own;
    }
}
