package io.oriel.listener;

import io.oriel.stats.WindowStats;

/** Hears of the life of a rank's windows. A job has one only while it is being checked. */
public interface EngineListener {
    /** Returns the listener of a window that is being created. */
    WindowListener windowCreated(WindowStats window);

    /** The job has closed all its windows. */
    void windowsClosed();

    /** The application is about to abort the job. This method returns the status to do it with. */
    int aborting(int status);
}
