package io.oriel.tests.injection;

import io.oriel.config.Config;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import java.util.ServiceLoader;

/** The transport {@code faulty}: the real one that a system property names, behind a {@link FaultInjector}. */
public final class FaultyProvider implements TransportProvider {
    static final String OVER = "-Doriel.test.wrapped=";

    /** The injector for the next transport that this process opens. If it is null, that transport gets no faults. */
    private static volatile FaultInjector next;

    static void wrapNextTransportIn(FaultInjector injector) {
        next = injector;
    }

    @Override
    public String name() {
        return "faulty";
    }

    @Override
    public String describe(Config config) {
        return "for tests";
    }

    @Override
    public Transport open(Parameters parameters) {
        for (TransportProvider provider : ServiceLoader.load(TransportProvider.class)) {
            if (provider.name().equals(System.getProperty("oriel.test.wrapped"))) {
                Transport real = provider.open(parameters);
                return next == null ? real : next.wrap(Transport.class, real);
            }
        }
        throw new AssertionError("the wrapped transport is not installed");
    }
}
