package io.oriel.runtime.bootstrap;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.concurrent.atomic.AtomicBoolean;

/** The one connection that a process may make to its launcher. */
final class JoinOnce {
    private static final AtomicBoolean CLAIMED = new AtomicBoolean();

    private JoinOnce() {}

    static void claim() {
        if (CLAIMED.getAndSet(true)) {
            throw new OrielException(ErrorClass.OTHER, "this process has joined its job before; it can join only once");
        }
    }
}
