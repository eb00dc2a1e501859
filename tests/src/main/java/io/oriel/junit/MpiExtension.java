package io.oriel.junit;

import java.lang.reflect.AnnotatedElement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.AnnotationSupport;

/** Turns an {@link MpiTest} into one run for each setup and count of ranks. */
final class MpiExtension implements TestTemplateInvocationContextProvider {
    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return AnnotationSupport.isAnnotated(context.getTestMethod(), MpiTest.class);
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
        var runs = new ArrayList<TestTemplateInvocationContext>();
        for (int size : test.ranks()) {
            String count = size == 1 ? "1 rank" : size + " ranks";
            if (setups.isEmpty()) {
                runs.add(new RemoteRun(count, Configuration.plain(size), timeout));
            }
            for (Setup setup : setups) {
                if (setup.onlyRanks().length == 0
                        || Arrays.stream(setup.onlyRanks()).anyMatch(only -> only == size)) {
                    runs.add(new RemoteRun(count + ", " + setup.name(), Configuration.of(size, setup), timeout));
                }
            }
        }
        return runs.stream();
    }

    private static List<Setup> setups(ExtensionContext context) {
        Optional<AnnotatedElement> element = context.getElement();
        List<Setup> own = AnnotationSupport.findRepeatableAnnotations(element, Setup.class);
        return own.isEmpty() ? context.getParent().map(MpiExtension::setups).orElse(own) : own;
    }
}
