package io.oriel.tests.injection;

import io.oriel.backend.Backend;
import io.oriel.backend.BackendProvider;
import io.oriel.junit.Setup;
import java.util.ServiceLoader;

/** The transport {@code faulty}: the real one that a system property names, behind a {@link FaultInjector}. */
public final class FaultyTransport implements BackendProvider {
    static final String OVER = "-Doriel.test.wrapped=";

    /** The injector for the next backend that this process opens; null leaves that backend alone. */
    private static volatile FaultInjector next;

    static void wrapNextBackendIn(FaultInjector injector) {
        next = injector;
    }

    @Override
    public String name() {
        return "faulty";
    }

    @Override
    public String describe() {
        return "for tests";
    }

    @Override
    public Backend open(Setup setup) {
        for (BackendProvider provider : ServiceLoader.load(BackendProvider.class)) {
            if (provider.name().equals(System.getProperty("oriel.test.wrapped"))) {
                Backend real = provider.open(setup);
                return next == null ? real : next.wrap(Backend.class, real);
            }
        }
        throw new AssertionError("the wrapped transport is not installed");
    }
}
