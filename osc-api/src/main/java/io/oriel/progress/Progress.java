package io.oriel.progress;

import io.oriel.backend.Backend;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Raw;
import io.oriel.spi.Host;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Takes messages from the backends to their services. Waiting threads drive it; when none does, one daemon thread for
 * each backend, which otherwise sleeps in the kernel.
 */
public final class Progress {
    private static final long TICK_NANOS = 100_000_000;

    /** How long a progress thread polls after its last message, since requests come in bursts and waking is slow. */
    private static final long LINGER_NANOS = 200_000;

    private static final long BUSY_SLEEP_NANOS = 200_000;

    private final Host host;
    private final Links links;
    private final Backend[] backends;
    private final Waiting waiting;
    private final Guard guard;
    private final Postbox postbox;
    private final List<Thread> threads = new ArrayList<>();
    private final Service[] services = new Service[Service.Id.values().length];
    private final Backend.Receiver receiver = this::dispatch;

    /** Counts the polls by the program's threads. Racy: it only tells a progress thread that it is not needed. */
    private int programPolls;

    /** Counts the polls that found work, under the guard. Read without it, as a hint. */
    private int workDone;

    // Hints too: the messages so far, and how often a fabric's progress thread has found work that was none.
    private int messages;
    private int unseenWork;

    private volatile boolean stopped;

    public Progress(Host host, Links links) {
        this.host = host;
        this.links = links;
        backends = links.backends().toArray(new Backend[0]);
        waiting = new Waiting(this, links);
        guard = new Guard(waiting);
        postbox = new Postbox(this, links);
        Arrays.fill(services, (Service) (_, _, _) -> {});
        register(Service.Id.NUDGE, waiting.watch());
        register(Service.Id.CENSUS, waiting.watch().census());
    }

    /** Sets the service for one kind of message, before {@link #start()}. */
    public void register(Service.Id id, Service service) {
        services[id.ordinal()] = service;
    }

    public void start() {
        for (Backend backend : backends) {
            threads.add(Thread.ofPlatform().daemon().name("oriel-progress").start(() -> serve(backend)));
        }
    }

    public Links links() {
        return links;
    }

    public Waiting waiting() {
        return waiting;
    }

    /** Returns the lock under which services run. Another thread takes it to touch their state. */
    public Guard guard() {
        return guard;
    }

    public Postbox postbox() {
        return postbox;
    }

    /** Drives progress once, unless another thread is at it, and returns how much work it did. */
    public int poll() {
        programPolls++;
        return drive(false);
    }

    /** Tells the progress threads that a service has become busy. */
    public void rouse() {
        for (Backend backend : backends) {
            backend.rouse();
        }
    }

    /** Tells whether any service has work put off. */
    public boolean isBusy() {
        for (Service service : services) {
            if (service.isBusy()) {
                return true;
            }
        }
        return postbox.isBusy();
    }

    /** Stops for good: once this returns, nothing polls the backends or writes to a buffer. */
    public void stop() {
        guard.run(() -> stopped = true);
        rouse();
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                Thread.yield();
            }
        }
    }

    int workDone() {
        return workDone;
    }

    int unseenWork() {
        return unseenWork;
    }

    boolean isStopped() {
        return stopped;
    }

    private int drive(boolean tick) {
        if (!guard.tryLock()) {
            return 0;
        }
        try {
            if (stopped) {
                return 0;
            }
            int work = postbox.advance();
            for (Backend backend : backends) {
                work += backend.progress(receiver);
            }
            for (Service service : services) {
                work += service.advance();
                if (tick) {
                    service.tick();
                }
            }
            if (tick) {
                postbox.tick();
            }
            workDone += work > 0 ? 1 : 0;
            return work;
        } finally {
            guard.unlock();
        }
    }

    private void dispatch(int process, long address, int length) {
        messages++;
        int tag = length > 0 ? Raw.getByte(address) : -1;
        if (tag >= 0 && tag < services.length) {
            services[tag].receive(process, address, length);
        }
    }

    private void serve(Backend backend) {
        // On a node nothing wakes the thread until a sender has waited in vain.
        Standby standby = backend.equals(links.node()) ? null : new Standby(() -> programPolls);
        try {
            long lastTick = System.nanoTime();
            long lastWork = lastTick - LINGER_NANOS;
            while (!stopped) {
                int polls = programPolls;
                long now = System.nanoTime();
                boolean tick = now - lastTick >= TICK_NANOS;
                lastTick = tick ? now : lastTick;
                int before = messages;
                if (drive(tick) > 0) {
                    unseenWork += standby != null && messages == before ? 1 : 0;
                    lastWork = now;
                    continue;
                }
                Thread.yield();
                boolean unneeded = polls != programPolls || now - lastWork >= LINGER_NANOS;
                if (unneeded && (standby == null || !standby.nap(TICK_NANOS))) {
                    backend.sleep(isBusy() ? BUSY_SLEEP_NANOS : TICK_NANOS);
                }
            }
        } catch (RuntimeException | Error e) {
            // Peers would wait for ever for what this thread serves.
            System.getLogger("io.oriel").log(Level.ERROR, "rank " + links.self() + " cannot serve its peers", e);
            host.abort((e instanceof OrielException known ? known.errorClass() : ErrorClass.INTERN).code());
        }
    }
}
