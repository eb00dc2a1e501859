package io.oriel.runtime.monitor;

import io.oriel.Team;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.PointToPointEngine;
import java.util.ServiceLoader;

/** The checker, which the module {@code io.oriel.check} provides. A job loads it only if {@link #SETTING} is on. */
public interface CheckPlugin {
    String SETTING = "ORIEL_CHECK";

    /** The exit status of a job in which the checker has found something. */
    int STATUS = 66;

    /**
     * Returns a checker that has not been started.
     *
     * @throws OrielException if the module is missing
     */
    static CheckPlugin load() {
        return ServiceLoader.load(CheckPlugin.class, CheckPlugin.class.getClassLoader())
                .findFirst()
                .orElseThrow(
                        () -> new OrielException(
                                ErrorClass.OTHER,
                                SETTING
                                        + " needs io.oriel:oriel-check, which is on neither the class path nor the module path"));
    }

    /** Begins to check the job. This is collective. */
    void start(DefaultEngine engine, PointToPointEngine p2p, Team world);

    /** Waits until all calls so far on all ranks have been checked, and returns the reports since the last such call. The job's status no longer counts those. */
    String takeFindings();

    /** The application has closed the job on this rank. */
    void onJobClose();

    /** Waits until all ranks have come here, or the job has failed. It returns the job's reports, or an empty text if there are none. */
    String finish();
}
