package io.oriel.tests.injection;

import io.oriel.config.Config;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.wireup.TransportSelector;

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
        Transport real = TransportSelector.provider(System.getProperty("oriel.test.wrapped"))
                .open(parameters);
        return next == null ? real : next.wrap(Transport.class, real);
    }
}
