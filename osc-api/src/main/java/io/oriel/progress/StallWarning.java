package io.oriel.progress;

import io.oriel.config.Config;
import java.lang.StackWalker.StackFrame;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Logs a warning that says what a long wait is for. It finds the application's call on the waiting thread's stack, so
 * short waits pay nothing for it.
 */
public final class StallWarning {
    private static final String SETTING = "ORIEL_WAIT_WARNING";
    private static final Duration DEFAULT = Duration.ofMinutes(1);

    /** The packages in which an application's call enters Oriel. */
    private static final Set<String> API_PACKAGES =
            Set.of("mpi", "io.oriel", "io.oriel.runtime", "io.oriel.runtime.communicator", "io.oriel.progress");

    private final int self;
    private final Duration threshold;

    StallWarning(int self, Config config) {
        threshold = config.duration(SETTING, DEFAULT);
        this.self = self;
    }

    /** Logs that the calling thread has been waiting for something for longer than the threshold. */
    public void report(WaitScope scope, String awaited) {
        String where = scope.id() == 0 ? "" : ", " + printable(scope.toString());
        String seconds =
                BigDecimal.valueOf(threshold.toMillis(), 3).stripTrailingZeros().toPlainString();
        System.getLogger("io.oriel")
                .log(
                        System.Logger.Level.WARNING,
                        "rank %d%s, %s: has waited over %s s for %s, and goes on waiting (%s sets the time)"
                                .formatted(self, where, call(), seconds, awaited, SETTING));
    }

    boolean isOverdue(long nanos) {
        return !threshold.isZero() && Duration.ofNanos(nanos).compareTo(threshold) >= 0;
    }

    private static String call() {
        List<StackFrame> frames = StackWalker.getInstance().walk(Stream::toList);
        int entrance = 0;
        for (int i = 0; i < frames.size() - 1; i++) {
            String name = frames.get(i).getClassName();
            entrance = API_PACKAGES.contains(name.substring(0, Math.max(0, name.lastIndexOf('.')))) ? i : entrance;
        }
        return frames.get(entrance).getMethodName() + " at "
                + frames.get(entrance + 1).toStackTraceElement();
    }

    /** Replaces control characters, so that a window's name cannot forge a line of the log. */
    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }
}
