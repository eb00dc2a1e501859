package io.oriel.runtime.bootstrap;

/** The steps of an abort. None of them may wait for ever. */
final class Abort {
    private static final long TIMEOUT_MILLIS = 2000;

    private Abort() {}

    /** Returns the eight bits that a process can exit with, without turning a failure such as 256 into success. */
    static int status(int requested) {
        int low = requested & 0xff;
        return low == 0 && requested != 0 ? 1 : low;
    }

    /** Halts a rank whose launcher is gone, since nothing else would ever end it. */
    static void haltOrphan(String reason) {
        try {
            System.err.println("oriel: this rank exits because its launcher is gone: " + reason);
            PmiAbortWatchdog.stop();
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }

    /**
     * Flushes the standard streams in another thread, because a stream's lock may be held by a thread that will never
     * release it.
     */
    static void flushStandardStreams() {
        Thread flusher = Thread.ofPlatform().name("oriel-flush").daemon().start(() -> {
            System.err.flush();
            System.out.flush();
        });
        awaitBriefly(flusher);
    }

    /** Waits a short time for a thread to end. It clears a pending interrupt, since the process is about to halt. */
    static void awaitBriefly(Thread thread) {
        boolean _ = Thread.interrupted();
        try {
            thread.join(TIMEOUT_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
