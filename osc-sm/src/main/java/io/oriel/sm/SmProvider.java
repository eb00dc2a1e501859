package io.oriel.sm;

import io.oriel.config.Config;
import io.oriel.ffi.Libc;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import io.oriel.transport.TransportProvider.Parameters;
import java.lang.foreign.Arena;

/** The provider of the transport {@code sm}. */
public final class SmProvider implements TransportProvider {
    @Override
    public String name() {
        return "sm";
    }

    @Override
    public String describe(Config config) {
        int file = Syscalls.createMemoryFile("oriel");
        if (file < 0) {
            return "unavailable, because memfd_create fails: " + Libc.describe(file);
        }
        Syscalls.close(file);
        try (Arena arena = Arena.ofConfined()) {
            long word = arena.allocate(2).address();
            long copied = Syscalls.processVmCopy(false, Syscalls.pid(), word, word + 1, 1);
            return copied < 0
                    ? "mapped memory and messages; cross-memory copy is forbidden: " + Libc.describe(copied)
                    : "mapped memory, messages, and cross-memory copy between ranks that may trace each other";
        }
    }

    @Override
    public Transport open(Parameters parameters) {
        return new SmTransport(parameters.worldRank(), parameters.config().isEmbedded());
    }
}
