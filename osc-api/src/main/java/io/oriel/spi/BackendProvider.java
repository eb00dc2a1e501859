package io.oriel.spi;

/** A transport, found as a service. */
public interface BackendProvider {
    /** Returns the transport's name in {@code ORIEL_TRANSPORT}, in lower case. */
    String name();

    /** Returns one line on what the transport can do on this machine, or on why it is unavailable. */
    String describe();

    /** Opens the backend of one process of a job. */
    Backend open(int process);
}
