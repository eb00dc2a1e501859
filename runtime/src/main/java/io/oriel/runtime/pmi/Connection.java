package io.oriel.runtime.pmi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.concurrent.atomic.AtomicBoolean;

/** The one connection that a process may make to its launcher. */
final class Connection {
    private static final AtomicBoolean CLAIMED = new AtomicBoolean();

    private Connection() {}

    static void claim() {
        if (CLAIMED.getAndSet(true)) {
            throw new OrielException(ErrorClass.OTHER, "this process has joined its job before; it can join only once");
        }
    }
}
