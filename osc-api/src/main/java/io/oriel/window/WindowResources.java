package io.oriel.window;

import io.oriel.error.OrielException;
import io.oriel.progress.MessagingCore;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.OwnedBlock;
import io.oriel.transport.Transport;
import io.oriel.window.memory.SharedMemory;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;

/** What one window holds, in the order in which it is released if the creation fails or once all ranks have closed the window. */
final class WindowResources {
    private final WindowServices services;
    private final MessagingCore core;
    private final Deque<Runnable> releases = new ArrayDeque<>();

    WindowResources(WindowServices services) {
        this.services = services;
        core = services.core;
    }

    /** Adds an action, which runs before all earlier ones. */
    void onRelease(Runnable action) {
        releases.push(action);
    }

    long allocate(long bytes, long alignment) {
        long address = SharedMemory.allocate(bytes, alignment);
        releases.push(() -> OwnedBlock.free(address));
        return address;
    }

    byte[] register(Transport transport, long address, long bytes) {
        MemoryRegion registration = transport.register(address, bytes, Transport.Access.READ_WRITE);
        releases.push(registration::close);
        return registration.remoteKey();
    }

    /** Returns no key if the network refuses the memory, as it does at the limit on locked memory. */
    byte[] registerWithNetwork(long address, long bytes) {
        try {
            return register(Objects.requireNonNull(core.endpoints().networkTransport()), address, bytes);
        } catch (OrielException e) {
            System.getLogger("io.oriel")
                    .log(
                            services.hasWarnedOfRegistration.getAndSet(true)
                                    ? System.Logger.Level.DEBUG
                                    : System.Logger.Level.WARNING,
                            "other ranks reach a window of rank "
                                    + core.endpoints().selfRank() + " only by messages, which is slower: "
                                    + e.reason());
            return PeerRecord.NO_KEY;
        }
    }

    /** The caller holds the progress lock, unless progress has stopped. */
    void release() {
        while (!releases.isEmpty()) {
            releases.pop().run();
        }
    }
}
