package io.oriel.sm;

import io.oriel.backend.Backend;
import io.oriel.backend.BackendProvider;
import io.oriel.memory.CLibrary;
import java.lang.foreign.Arena;

/** The transport {@code sm}. */
public final class NodeTransport implements BackendProvider {
    @Override
    public String name() {
        return "sm";
    }

    @Override
    public String describe() {
        int file = Libc.createMemoryFile("oriel");
        if (file < 0) {
            return "unavailable, because memfd_create fails: " + CLibrary.describe(file);
        }
        Libc.close(file);
        try (Arena arena = Arena.ofConfined()) {
            long word = arena.allocate(2).address();
            long copied = Libc.copyAcross(false, Libc.pid(), word, word + 1, 1);
            return copied < 0
                    ? "mapped memory and messages; cross-memory copy is forbidden: " + CLibrary.describe(copied)
                    : "mapped memory, messages, and cross-memory copy between ranks that may trace each other";
        }
    }

    @Override
    public Backend open(Setup setup) {
        return new NodeBackend(setup.process());
    }
}
