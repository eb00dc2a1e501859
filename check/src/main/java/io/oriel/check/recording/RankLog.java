package io.oriel.check.recording;

import io.oriel.check.log.LogEvent;
import io.oriel.check.log.LogWriter;
import java.util.BitSet;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One rank's log of {@link LogEvent}s. All threads of the rank append to it under one lock, which is what makes the checker treat them as ordered
 * with each other. A thread waits if the analysis is far behind.
 */
public final class RankLog {
    private static final int BYTES_BEFORE_WAITING = 1 << 20;
    private static final int MAX_OPEN_RUNS = 1 << 16;

    /** The log of the job that a thread has joined, or that its parent had. */
    private static final InheritableThreadLocal<@Nullable RankLog> OF_THREAD = new InheritableThreadLocal<>();

    /** The log of a job that is not embedded. */
    private static volatile @Nullable RankLog ofProcess;

    final int rank;

    // These fields are used under the lock.
    final LogWriter out = new LogWriter();
    final LocalAccesses local = new LocalAccesses(this);
    private final BitSet defined = new BitSet();

    private final LongSupplier tickets;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition taken = lock.newCondition();
    private volatile boolean stopped;

    /** @param tickets draws from the job's counter */
    public RankLog(int rank, LongSupplier tickets) {
        this.rank = rank;
        this.tickets = tickets;
    }

    /** Makes the log get the loads and stores of this thread and its children, and if the job is not embedded, of all other threads too. */
    public void adoptThreads(boolean embedded) {
        RankLog previous = ofCurrentThread();
        if (previous != null) {
            // This ends the thread's open runs. The events of this log would not end a run that another log has opened.
            previous.append(() -> {});
        }
        OF_THREAD.set(this);
        if (!embedded) {
            ofProcess = this;
        }
    }

    static @Nullable RankLog ofCurrentThread() {
        RankLog own = OF_THREAD.get();
        RankLog log = own != null && !own.stopped ? own : ofProcess;
        return log == null || log.stopped ? null : log;
    }

    /** Ignores all further calls and accesses of the application. */
    public void stop() {
        lock.lock();
        try {
            local.checkRuns(true);
            local.pending.completeIf(_ -> true);
            stopped = true;
            taken.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Appends the checker's own events, after the loads and stores so far. This call never waits for the analysis. */
    public void appendControl(Consumer<LogWriter> events) {
        lock.lock();
        try {
            local.checkRuns(false);
            events.accept(out);
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether threads may soon have to wait. The answer may be out of date. */
    public boolean isFillingUp() {
        return out.length() > BYTES_BEFORE_WAITING / 2;
    }

    /** Removes and returns all that has been appended. */
    public byte[] take() {
        lock.lock();
        try {
            taken.signalAll();
            return out.take();
        } finally {
            lock.unlock();
        }
    }

    /** Runs an action that appends events. */
    void append(Runnable events) {
        long _ = append(false, events);
    }

    /** Does the same for events that order ranks. It returns their ticket, or 0 if the log has been stopped. */
    long appendInOrder(Runnable events) {
        return append(true, events);
    }

    long append(boolean needsTicket, Runnable events) {
        lock.lock();
        try {
            if (!awaitRoom()) {
                return 0;
            }
            local.checkRuns(true);
            long ticket = 0;
            if (needsTicket) {
                ticket = tickets.getAsLong();
                out.add(LogEvent.TICKET).add(ticket);
            }
            events.run();
            return ticket;
        } finally {
            lock.unlock();
        }
    }

    /** Makes sure that the log has a name's text, and returns its id. This must not be called in the middle of an event. */
    int define(int name) {
        if (!defined.get(name)) {
            defined.set(name);
            out.add(LogEvent.NAME).add(name).add(SiteNames.text(name));
        }
        return name;
    }

    int define(String text) {
        return define(SiteNames.idOf(text));
    }

    void restart(AccessRun run, Object container, long offset, long bytes) {
        lock.lock();
        try {
            if (awaitRoom()) {
                if (local.openRuns() > MAX_OPEN_RUNS) {
                    local.checkRuns(true);
                }
                local.restart(run, container, offset, bytes);
            }
        } finally {
            lock.unlock();
        }
    }

    private boolean awaitRoom() {
        while (out.length() > BYTES_BEFORE_WAITING && !stopped) {
            taken.awaitUninterruptibly();
        }
        return !stopped;
    }
}
