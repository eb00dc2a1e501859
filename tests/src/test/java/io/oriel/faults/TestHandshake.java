package io.oriel.faults;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Lets a rank synchronise with its test without using Oriel. {@link ClusterFixture} is the test's side. */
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

    /** Prints that this rank has reached the point that the test waits for, together with its process id. */
    static void ready() {
        System.out.println("ready " + rank() + " " + ProcessHandle.current().pid() + ".");
    }

    /** Calls {@link #ready} once the calling thread is inside a method of the given name. */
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
