package io.oriel.verbs;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.oriel.config.Config;
import io.oriel.transport.NetworkProvider;
import io.oriel.transport.TransportProvider;
import java.util.ServiceLoader;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the JUnit class that its argument names, and then describes the transport as {@code oriel info} does. */
final class ContractProgram implements TestExecutionListener {
    static void main(String[] arguments) {
        PostDiscoveryFilter selected = test -> FilterResult.includedIf(CaseReport.isSelected(test.getDisplayName()));
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(selectClass(arguments[0]))
                                .filters(selected)
                                .build(),
                        new ContractProgram());
        Config config = Config.fromEnvironment();
        for (TransportProvider provider : ServiceLoader.load(NetworkProvider.class)) {
            if (provider.name().equals(config.find("ORIEL_TRANSPORT"))) {
                System.out.println(provider.name() + ": " + provider.describe(config));
            }
        }
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        CaseReport.print(test.getDisplayName(), new AssertionError("the test was skipped: " + reason));
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (test.isTest() || result.getThrowable().isPresent()) {
            CaseReport.print(test.getDisplayName(), result.getThrowable().orElse(null));
        }
    }
}
