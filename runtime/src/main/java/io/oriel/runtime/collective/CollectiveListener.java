package io.oriel.runtime.collective;

/** Hears of a rank's collective calls. A job has one only while it is being checked. */
public interface CollectiveListener {
    /** A call is about to start. This method returns what to run once the application has learnt that the call is complete. */
    Runnable entering(CollectiveCall call);
}
