package io.oriel.check;

import io.oriel.check.log.AnalysisReply;
import io.oriel.check.log.LogChannel;
import io.oriel.check.log.LogEvent;
import io.oriel.check.log.LogReader;
import io.oriel.check.log.RankStatus;
import io.oriel.check.recording.RankLog;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.transport.Uninterruptible;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** The thread that sends a rank's log and its status to the analysis, and takes the replies. */
final class LogSender {
    private static final long BUSY_PAUSE_NANOS = 1_000_000;
    private static final long IDLE_PAUSE_NANOS = 10_000_000;
    private static final long STATUS_NANOS = 200_000_000;

    private final RankLog log;
    private final CommContext world;
    private final Supplier<RankStatus> status;
    private final Queue<CompletableFuture<String>> queries = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<String> outcome = new CompletableFuture<>();
    private final Thread thread =
            Thread.ofPlatform().daemon().name("oriel-check-log").unstarted(this::run);
    private volatile boolean isEnding;

    LogSender(RankLog log, CommContext world, Supplier<RankStatus> status) {
        this.log = log;
        this.world = world;
        this.status = status;
        thread.start();
    }

    /** Asks for the findings so far. They are empty if the job fails first. */
    CompletableFuture<String> query(boolean forgets) {
        var findings = new CompletableFuture<String>();
        log.appendControl(out -> {
            queries.add(findings);
            out.add(LogEvent.QUERY).add(forgets);
        });
        LockSupport.unpark(thread);
        return findings.applyToEither(outcome, text -> text);
    }

    /** Ends the log, and returns the findings once all ranks have ended theirs. */
    String finish() {
        isEnding = true;
        Uninterruptible.join(thread);
        return outcome.join();
    }

    private void run() {
        try (LogChannel channel = LogChannel.toAnalysis(world)) {
            long statusAt = System.nanoTime();
            for (boolean hasEnded = false; !outcome.isDone(); ) {
                if (channel.hasSentAll() && !hasEnded) {
                    if (System.nanoTime() - statusAt > STATUS_NANOS) {
                        statusAt = System.nanoTime();
                        log.appendControl(status.get()::write);
                    }
                    hasEnded = isEnding;
                    if (hasEnded) {
                        log.appendControl(out -> out.add(LogEvent.EXIT));
                    }
                    byte[] events = log.take();
                    if (events.length > 0) {
                        channel.send(events);
                    }
                }
                for (LogReader reply; !outcome.isDone() && (reply = channel.poll()) != null; ) {
                    handle(reply);
                }
                LockSupport.parkNanos(
                        hasEnded || !queries.isEmpty() || !channel.hasSentAll() || log.isFillingUp()
                                ? BUSY_PAUSE_NANOS
                                : IDLE_PAUSE_NANOS);
            }
        } catch (RuntimeException | Error e) {
            world.engine().core().failure().record(e);
        } finally {
            outcome.complete("");
            log.stop();
        }
    }

    private void handle(LogReader reply) {
        AnalysisReply kind = AnalysisReply.values()[reply.nextInt()];
        long number = reply.next();
        String text = reply.nextText();
        switch (kind) {
            case CATCH_UP -> {
                log.appendControl(out -> out.add(LogEvent.CAUGHT_UP).add(number));
                LockSupport.unpark(thread);
            }
            case FINDINGS -> queries.remove().complete(text);
            case FINAL -> outcome.complete(text);
        }
    }
}
