package io.oriel.rdma.ucx;

import io.oriel.config.Config;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.Worker;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A transport with a progress thread. The thread sleeps until it is woken, so a lost wake-up makes the test time out.
 */
final class UcxFixture implements AutoCloseable {
    static final long SECRET = 0x5ec2e7;

    private static final long FOR_EVER_NANOS = 3_600_000_000_000L;
    private static final long PATIENCE_NANOS = 30_000_000_000L;

    final Transport transport;
    private Thread thread;
    private volatile boolean stopped;

    UcxFixture(int worldRank, long secret) {
        transport = new UcxProvider().open(new Parameters(worldRank, 2, true, secret, Config.fromEnvironment()));
    }

    static void await(String what, BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(50_000)) {
            if (System.nanoTime() - start > PATIENCE_NANOS) {
                throw new AssertionError("timed out waiting for " + what);
            }
        }
    }

    Thread serve(Worker.Receiver receiver) {
        thread = Thread.ofPlatform().daemon().start(() -> {
            while (!stopped) {
                if (transport.worker(0).progress(receiver) == 0) {
                    transport.worker(0).awaitEvents(FOR_EVER_NANOS);
                }
            }
        });
        return thread;
    }

    @Override
    public void close() {
        stopped = true;
        transport.worker(0).signal();
        await("the progress thread to end", () -> thread == null || !thread.isAlive());
        transport.close();
    }
}
