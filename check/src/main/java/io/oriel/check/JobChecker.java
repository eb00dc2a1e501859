package io.oriel.check;

import io.oriel.Assertion;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.check.agent.CheckAgent;
import io.oriel.check.analysis.Analysis;
import io.oriel.check.log.RankStatus;
import io.oriel.check.recording.MessageRecorder;
import io.oriel.check.recording.RankLog;
import io.oriel.check.recording.WaitTracker;
import io.oriel.check.recording.WindowRecorder;
import io.oriel.datatype.Datatype;
import io.oriel.engine.DefaultEngine;
import io.oriel.group.RankGroup;
import io.oriel.listener.EngineListener;
import io.oriel.listener.WindowListener;
import io.oriel.ops.Op;
import io.oriel.runtime.monitor.CheckPlugin;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.runtime.p2p.PointToPointEngine;
import io.oriel.stats.WindowStats;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The checker of one rank. Every rank logs its calls, loads and stores, and sends the log to rank 0, where one thread replays all the logs and
 * prints what it finds.
 */
public final class JobChecker implements CheckPlugin, EngineListener {
    /** A rank that aborts the job gives the analysis this long to catch up. */
    private static final Duration TIME_TO_CATCH_UP = Duration.ofSeconds(10);

    /** @param analysis this is null except on rank 0 */
    private record Parts(
            RankLog log, LogSender sender, @Nullable Analysis analysis) {}

    private @Nullable Parts parts;
    private volatile boolean isClosed;
    private volatile boolean isAborting;

    /** The service loader calls this. */
    public JobChecker() {}

    @Override
    public void start(DefaultEngine engine, PointToPointEngine p2p, Team world) {
        Window counter = Window.allocate(world, world.rank() == 0 ? 1 : 0, Datatype.LONG);
        counter.setName("checker");
        counter.lockAll(Assertion.NO_CHECK);
        var log = new RankLog(world.rank(), () -> counter.fetchAndOp(1L, Op.SUM, 0, 0) + 1);
        var context = new CommContext(p2p, RankGroup.of(engine.group()), 0);
        var waits = new WaitTracker(p2p);
        parts = new Parts(
                log,
                new LogSender(log, context, () -> isClosed ? RankStatus.CLOSED : waits.status()),
                world.rank() == 0 ? new Analysis(context, report -> endDeadlock(engine, report)) : null);

        boolean embedded = engine.core().config().isEmbedded();
        log.adoptThreads(embedded);
        p2p.listen(new MessageRecorder(log, waits));
        engine.core().probes().listen(waits);
        engine.windows().listen(this);
        if (!embedded) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> exitWithoutClosing(engine), "oriel-check-exit"));
        }
        if (world.rank() == 0 && !CheckAgent.isRunning()) {
            System.getLogger("io.oriel")
                    .log(
                            System.Logger.Level.WARNING,
                            "the checker sees operations, but not the program's own loads and stores, unless the JVM has the option "
                                    + CheckAgent.option().orElse("-javaagent"));
        }
    }

    @Override
    public String takeFindings() {
        return parts().sender().query(true).join();
    }

    @Override
    public void onJobClose() {
        isClosed = true;
    }

    @Override
    public String finish() {
        String findings = parts().sender().finish();
        Analysis analysis = parts().analysis();
        if (analysis != null) {
            analysis.awaitEnd();
        }
        return findings;
    }

    @Override
    public WindowListener windowCreated(WindowStats window) {
        return new WindowRecorder(parts().log(), window);
    }

    /** The log must stop now, because the window from which it draws tickets is closed with the others. */
    @Override
    public void windowsClosed() {
        parts().log().stop();
    }

    /** A race or a mismatch may be why the application gives up, so it is reported first. */
    @Override
    public int aborting(int status) {
        return !isAborting && hasFindings() ? STATUS : status;
    }

    private boolean hasFindings() {
        return !parts().sender()
                .query(false)
                .completeOnTimeout("", TIME_TO_CATCH_UP.toMillis(), TimeUnit.MILLISECONDS)
                .join()
                .isEmpty();
    }

    private void exitWithoutClosing(DefaultEngine engine) {
        if (!isClosed && hasFindings()) {
            isAborting = true;
            engine.abort(STATUS);
        }
    }

    private void endDeadlock(DefaultEngine engine, String report) {
        isAborting = true;
        if (engine.core().config().isEmbedded()) {
            engine.core().failure().recordLoss(report);
        }
        engine.abort(STATUS);
    }

    private Parts parts() {
        return Objects.requireNonNull(parts);
    }
}
