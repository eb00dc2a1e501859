import org.jspecify.annotations.NullMarked;

/** Finds data races, mismatched collectives and deadlocks. It has no API: the setting {@code ORIEL_CHECK} turns it on. */
@NullMarked
module io.oriel.check {
    requires io.oriel.runtime;
    requires java.instrument;
    requires static org.jspecify;

    exports io.oriel.check.agent to
            java.instrument,
            io.oriel.launcher;

    provides io.oriel.runtime.monitor.CheckPlugin with
            io.oriel.check.JobChecker;
}
