package io.oriel.window;

import io.oriel.progress.MessagingCore;
import io.oriel.transport.OwnedBlock;
import io.oriel.transport.Uninterruptible;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Frees the memory of a failed job's windows, as soon as the other ranks of the node can no longer write to it. Their operations end when they
 * learn of the failure. Their applications may go on storing through a mapping until they close the job. Any thread may call this class.
 */
final class AbandonedMemory {
    private static final long POLL_NANOS = 5_000_000;

    /** Closing waits this long for the other ranks, which usually close at about the same time. */
    private static final long CLOSE_NANOS = 500_000_000;

    private final MessagingCore core;
    private final Queue<Runnable> deferred = new ConcurrentLinkedQueue<>();

    AbandonedMemory(MessagingCore core) {
        this.core = core;
    }

    /**
     * Frees a window's resources, now or later. The job has been revoked.
     *
     * @param base the address of this rank's memory in the window, or 0
     */
    void release(long base, Runnable resources) {
        Runnable release = () -> core.progress().lock().run(resources);
        if (core.endpoints().smTransport().isAccessedByPeers()) {
            // A stopped rank has not yet learnt of the failure.
            deferred.add(release);
            return;
        }
        OwnedBlock block = OwnedBlock.find(base, 0);
        if (block != null && block.retain()) {
            deferred.add(block::release);
        }
        release.run();
    }

    /** Frees the rest. If another rank is slow to close the job, a thread waits for that. */
    void close() {
        if (deferred.isEmpty() || releaseWithin(CLOSE_NANOS)) {
            return;
        }
        Thread.ofPlatform().daemon().name("oriel-release").start(() -> releaseWithin(Long.MAX_VALUE));
    }

    private boolean releaseWithin(long nanos) {
        for (long start = System.nanoTime(); core.endpoints().smTransport().isMappedByPeers(); ) {
            if (System.nanoTime() - start > nanos) {
                return false;
            }
            Uninterruptible.sleep(Math.clamp((System.nanoTime() - start) / 16, POLL_NANOS, CLOSE_NANOS));
        }
        for (Runnable release; (release = deferred.poll()) != null; ) {
            release.run();
        }
        return true;
    }
}
