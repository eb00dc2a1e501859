package io.oriel.faults;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A rank's side of keeping in step with its test, without Oriel's help. {@link ClusterFixture} is the other. */
final class TestHandshake {
    static final String CUE = "/var/spool/cue";

    private TestHandshake() {}

    /** Returns the rank that this process will have. */
    static int rank() {
        return Stream.of("ORIEL_RANK", "PMI_RANK", "PMIX_RANK")
                .map(System::getenv)
                .filter(Objects::nonNull)
                .mapToInt(Integer::parseInt)
                .findFirst()
                .orElseThrow();
    }

    /** Says that this rank is where the test wants it, and which process it is. */
    static void ready() {
        System.out.println("ready " + rank() + " " + ProcessHandle.current().pid() + ".");
    }

    /** Says so once the calling thread is in a method of that name. */
    static void readyOnceIn(String method) {
        Thread caller = Thread.currentThread();
        Thread.ofPlatform().daemon().start(() -> {
            while (Arrays.stream(caller.getStackTrace())
                    .noneMatch(frame -> frame.getMethodName().equals(method))) {
                LockSupport.parkNanos(1_000_000);
            }
            ready();
        });
    }

    static void awaitCue() {
        while (!Files.exists(Path.of(CUE))) {
            LockSupport.parkNanos(20_000_000);
        }
    }
}
