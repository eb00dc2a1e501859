package io.oriel.check.recording;

import io.oriel.LockType;
import io.oriel.Request;
import io.oriel.check.log.EpochKind;
import io.oriel.check.log.LogEvent;
import io.oriel.check.log.LogWriter;
import io.oriel.check.log.RankStatus;
import io.oriel.group.RankGroup;
import io.oriel.listener.Operation;
import io.oriel.listener.WindowListener;
import io.oriel.progress.StallWarning;
import io.oriel.runtime.collective.CollectiveCall;
import io.oriel.stats.WindowStats;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Logs the calls on a window, or on one of its contexts. */
public final class WindowRecorder implements WindowListener {
    /** The number of the collective that frees the window. Its fences are numbered from 1. */
    private static final long FREE_NUMBER = -1;

    private final RankLog log;
    private final WindowStats stats;
    private final String creation;

    /** The recorder of the window itself, which keeps the state that the window shares with its contexts. */
    private final WindowRecorder window;

    private final int scope;

    private final AtomicLong serial = new AtomicLong();
    private volatile EpochKind epoch = EpochKind.PASSIVE;

    /** Whether any atomic has fetched into a buffer, so that a flush may order this rank after another. */
    private volatile boolean fetchesAtomically;

    private long fences;

    public WindowRecorder(RankLog log, WindowStats stats) {
        this.log = log;
        this.stats = stats;
        creation = SiteNames.currentCall();
        window = this;
        scope = 0;
        renamed();
    }

    private WindowRecorder(WindowRecorder window) {
        this.window = window;
        log = window.log;
        stats = window.stats;
        creation = window.creation;
        scope = (int) (window.serial.getAndIncrement() % Integer.MAX_VALUE) + 1;
    }

    long id() {
        return stats.id();
    }

    int worldRank(int rank) {
        return rank == ALL ? LogEvent.ANY : stats.group().worldRank(rank);
    }

    String title() {
        return stats.name().isEmpty() ? "the window from " + creation : StallWarning.printable(stats.toString());
    }

    /** Names the calls that complete an operation at its origin in the current epoch. */
    String localCompletion(int rank) {
        return switch (epoch) {
            case FENCE -> "the next fence";
            case PSCW -> "complete";
            case PASSIVE -> "flushLocal(%d), flush(%d) or the unlock".formatted(rank, rank);
        };
    }

    @Override
    public WindowListener newContext() {
        return new WindowRecorder(window);
    }

    @Override
    public void mapped(int rank, long offset, long address, long bytes) {
        log.append(() -> log.local.regions.add(id(), worldRank(rank), offset, address, bytes));
    }

    @Override
    public void detached(long address) {
        log.append(() -> log.local.regions.remove(id(), address));
    }

    @Override
    public void renamed() {
        log.append(() -> event(LogEvent.WINDOW).add(stats.group().size()).add(title()));
    }

    @Override
    public void starting(Operation operation) {
        CallingThread thread = CallingThread.current();
        long request = thread.isRequesting ? window.serial.incrementAndGet() : 0;
        thread.isRequesting = false;
        if (request != 0) {
            var owner = new PendingBuffers.Owner(window, scope, operation.ranks()[0], request);
            thread.onRequestComplete = () -> requestComplete(owner);
        }
        boolean isAtomic = operation.element() != null;
        if (isAtomic && operation.result().bytes() > 0) {
            window.fetchesAtomically = true;
        }
        log.append(
                isAtomic && operation.writtenBytes() > 0,
                new OperationRecorder(log, window, operation, scope, request, thread.takeSite())::record);
    }

    @Override
    public void fetched(int rank, long offset, int bytes) {
        log.appendInOrder(
                () -> event(LogEvent.FETCHED).add(worldRank(rank)).add(offset).add(bytes));
    }

    @Override
    public void requesting() {
        CallingThread.current().isRequesting = true;
        CallingThread.current().onRequestComplete = null;
    }

    @Override
    public Request issued(Request request) {
        CallingThread thread = CallingThread.current();
        thread.isRequesting = false;
        return thread.onRequestComplete == null ? request : new ReportingRequest(request, thread.onRequestComplete);
    }

    @Override
    public void flushed(int rank, boolean local) {
        log.append(window.fetchesAtomically, () -> logFlush(rank, !local, true));
    }

    @Override
    public void fencing() {
        int site = SiteNames.idOf(SiteNames.currentCall());
        log.appendInOrder(() -> {
            logFlush(ALL, true, false);
            logEnter(++fences, site);
        });
    }

    @Override
    public void fenced() {
        log.appendInOrder(() -> {
            logLeave(fences, true);
            logFlush(ALL, true, true);
            logEpoch(EpochKind.FENCE);
        });
    }

    @Override
    public void posting(RankGroup origins) {
        logForEach(LogEvent.POST, origins);
    }

    @Override
    public void started() {
        log.append(() -> logEpoch(EpochKind.PSCW));
    }

    @Override
    public void sawPost(int rank) {
        log.appendInOrder(() -> event(LogEvent.POST_SEEN).add(worldRank(rank)));
    }

    @Override
    public void completing(RankGroup targets) {
        logForEach(LogEvent.COMPLETE, targets);
    }

    @Override
    public void awaited(RankGroup origins) {
        logForEach(LogEvent.COMPLETE_SEEN, origins);
    }

    @Override
    public void locking(int rank, boolean exclusive) {
        CallingThread.current().wantedLock = new RankStatus.WantedLock(id(), worldRank(rank), exclusive);
        CallingThread.current().awaited =
                "the lock on " + (rank == ALL ? "all ranks" : "rank " + worldRank(rank)) + " of " + title();
    }

    @Override
    public void locked(int rank, @Nullable LockType type) {
        CallingThread.current().awaited = "";
        CallingThread.current().wantedLock = null;
        int site = CallingThread.current().takeSite();
        log.append(type != null, () -> {
            logEpoch(EpochKind.PASSIVE);
            if (type != null) {
                log.define(site);
                event(LogEvent.LOCK)
                        .add(worldRank(rank))
                        .add(type == LockType.EXCLUSIVE)
                        .add(site);
            }
        });
    }

    @Override
    public void unlocking(int rank) {
        log.appendInOrder(() -> {
            logFlush(rank, true, false);
            event(LogEvent.UNLOCK).add(worldRank(rank));
        });
    }

    @Override
    public void notifying(int rank, int counter) {
        log.appendInOrder(
                () -> event(LogEvent.NOTIFY).add(scope).add(worldRank(rank)).add(counter));
    }

    @Override
    public void notified(int counter, long atLeast, long value) {
        // A program that ignores the value knows only what it has waited for, however many notifications happen to have
        // arrived.
        long known = CallingThread.current().takeDiscardsResult() ? Math.min(atLeast, value) : value;
        if (known > 0) {
            log.appendInOrder(() -> event(LogEvent.NOTIFIED).add(counter).add(known));
        }
    }

    @Override
    public void freeing() {
        log.appendInOrder(() -> {
            logFlush(ALL, true, false);
            log.local.regions.removeAll(id());
            logEnter(FREE_NUMBER, SiteNames.idOf(creation));
            event(LogEvent.WINDOW_FREED);
        });
    }

    @Override
    public void freed(boolean waited) {
        log.append(waited, () -> logLeave(FREE_NUMBER, waited));
    }

    private void requestComplete(PendingBuffers.Owner owner) {
        log.append(window.fetchesAtomically, () -> {
            log.local.pending.complete(owner);
            event(LogEvent.REQUEST_COMPLETE).add(owner.request());
        });
    }

    private LogWriter event(LogEvent event) {
        return log.out.add(event).add(id());
    }

    private void logFlush(int rank, boolean remote, boolean hasResults) {
        log.local.pending.completeIf(owner -> owner.window().equals(window)
                && (scope == 0 || owner.scope() == scope)
                && (rank == ALL || owner.rank() == rank));
        event(LogEvent.FLUSH)
                .add(scope)
                .add(worldRank(rank))
                .add(remote)
                .add(hasResults ? Thread.currentThread().threadId() : 0);
    }

    private void logEpoch(EpochKind kind) {
        if (epoch != kind) {
            epoch = kind;
            event(LogEvent.EPOCH).add(kind);
        }
    }

    private void logForEach(LogEvent event, RankGroup group) {
        log.appendInOrder(() -> {
            for (int i = 0; i < group.size(); i++) {
                event(event).add(group.worldRank(i));
            }
        });
    }

    /** The scope of a window's collectives is the complement of its id, which no communicator has. */
    private void logEnter(long number, int site) {
        log.define(site);
        int none = log.define("");
        log.out
                .add(LogEvent.ENTER)
                .add(~id())
                .add(number)
                .add(stats.group().size())
                .add(stats.group().rank())
                .add(site)
                .add(none)
                .add(none)
                .add(CollectiveCall.NO_ROOT)
                .add(0)
                .add(0);
    }

    private void logLeave(long number, boolean waited) {
        log.out
                .add(LogEvent.LEAVE)
                .add(~id())
                .add(number)
                .add(IntStream.range(0, waited ? stats.group().size() : 0).toArray());
    }
}
