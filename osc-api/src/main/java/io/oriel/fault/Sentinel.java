package io.oriel.fault;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.Watch;
import io.oriel.spi.Host;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that ends a job in which a process has died, whatever the program is doing and whatever its launcher would
 * do. It makes the waits throw, leaves the program a moment to report that, and aborts.
 */
public final class Sentinel {
    private static final Duration ROUND = Duration.ofMillis(250);
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final Host host;
    private final Watch watch;
    private final @Nullable Ring ring;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("oriel-sentinel").unstarted(this::guard);
    private volatile boolean dismissed;

    /** Takes over the ring, if the job has one. */
    public Sentinel(Host host, Watch watch, @Nullable Ring ring) {
        this.host = host;
        this.watch = watch;
        this.ring = ring;
    }

    public void start() {
        if (host.size() > 1) {
            thread.start();
        }
    }

    /**
     * Stops watching. It aborts if the job is known to have failed, which must not end with status 0.
     *
     * @param finished whether this process has done all that the others need of it
     */
    public void dismiss(boolean finished) {
        dismissed = true;
        LockSupport.unpark(thread);
        if (ring != null) {
            ring.wake();
        }
        while (thread.isAlive()) {
            LockSupport.parkNanos(50_000);
        }
        if (ring != null) {
            if (finished) {
                ring.sayFarewell();
            }
            ring.close();
        }
    }

    private void guard() {
        while (!dismissed && watch.failure() == null) {
            try {
                patrol();
            } catch (OrielException e) {
                watch.fail(e.reason());
            } catch (OutOfMemoryError _) {
                // The program may yet recover from that, and must be watched if it does.
            }
        }
        String failure = watch.failure();
        if (failure != null) {
            try {
                long end = System.nanoTime() + GRACE.toNanos();
                while (!dismissed && end - System.nanoTime() > 0) {
                    LockSupport.parkNanos(end - System.nanoTime());
                }
                // Not a logger, which is slow to load and silent once the JVM is shutting down.
                System.err.println("oriel: rank " + host.rank() + " aborts the job: " + failure);
            } finally {
                host.abort(ErrorClass.PROC_FAILED.code());
            }
        }
    }

    private void patrol() {
        // Left set, an interrupt would end every nap at once.
        boolean _ = Thread.interrupted();
        if (ring == null) {
            LockSupport.parkNanos(ROUND.toNanos());
        } else {
            String news = ring.await(ROUND);
            if (news != null) {
                watch.fail(news);
            }
        }
        watch.lookAtPeers();
    }
}
