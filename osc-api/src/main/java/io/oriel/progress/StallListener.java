package io.oriel.progress;

/** Hears of the long waits of a rank's threads. A job has one only while it is being checked. */
public interface StallListener {
    /**
     * Is called by a thread that has been waiting for the given time, at least once a second.
     *
     * @param peer the world rank that can end the wait, or {@link IdleStrategy#ANY_PEER}
     */
    void stalled(WaitReason reason, int peer, WaitScope scope, long nanos);
}
