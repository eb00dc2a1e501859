package io.oriel.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.command.Command;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * A job of two ranks, in which rank 0 puts and gets while rank 1 is stopped by SIGSTOP. Only the device can complete
 * those operations. Each case has a region of the window to itself, which rank 1 checks after the epoch.
 */
final class StoppedTargetProgram {
    private static final int TARGET = 1;
    private static final int LARGEST = 3 << 20;
    private static final int[] SIZES = {1, 8, 1 << 10, 100 << 10, LARGEST};

    /** After this time, a case fails and rank 1 is resumed, so that the case can end. */
    private static final Duration DEADLINE = Duration.ofSeconds(Long.getLong("oriel.verbs.caseSeconds", 10));

    /** The job ends after so many cases have missed the deadline, because each of them takes long. */
    private static final int MOST_LATE_CASES = Integer.getInteger("oriel.verbs.lateCases", 3);

    /** Where the origin keeps the data of a case. {@code LONG_VALUE} stands for {@code putLong} and {@code getLong}. */
    private enum Origin {
        LONG_VALUE,
        HEAP_ARRAY,
        HEAP_SEGMENT,
        DIRECT_BUFFER,
        CONFINED_ARENA,
        SHARED_ARENA,
        AUTO_ARENA,
        ALLOC_MEM,
        OTHER_WINDOW
    }

    private record Transfer(String name, Origin origin, long displacement, MemorySegment data) {}

    private final Job job;
    private final Communicator world;
    private final long targetPid;
    private final Window otherWindow;
    private final MemorySegment randomBytes;

    /** Both ranks draw the same numbers, so they agree on the data of each case. */
    private final SplittableRandom random = new SplittableRandom(1);

    private int lateCases;

    private StoppedTargetProgram(Job job, Window otherWindow) {
        this.job = job;
        this.otherWindow = otherWindow;
        world = job.world();
        targetPid =
                world.allReduce(world.rank() == TARGET ? ProcessHandle.current().pid() : 0, Op.MAX);
        randomBytes =
                MemorySegment.ofArray(random.longs(LARGEST / Long.BYTES + 1024).toArray());
    }

    static void main() throws Exception {
        long windowBytes = 0;
        for (int size : SIZES) {
            windowBytes += (long) size * Origin.values().length;
        }
        try (Job job = Job.join();
                Arena arena = Arena.ofShared();
                Window other = Window.allocate(job.world(), LARGEST, Datatype.BYTE);
                Window allocated = Window.allocate(job.world(), windowBytes, Datatype.BYTE);
                Window created = Window.create(job.world(), arena.allocate(windowBytes, 64), Datatype.BYTE)) {
            var program = new StoppedTargetProgram(job, other);
            program.run("allocate, lockAll", allocated, allocated::lockAll);
            program.run("allocate, shared lock", allocated, () -> allocated.lock(LockType.SHARED, TARGET));
            program.run("create, lockAll", created, created::lockAll);
            program.run("create, shared lock", created, () -> created.lock(LockType.SHARED, TARGET));
        }
    }

    private void run(String epochName, Window window, Supplier<Epoch> lock) throws Exception {
        List<Transfer> transfers = plan(epochName);
        if (transfers.isEmpty()) {
            return;
        }
        world.barrier();
        if (world.rank() != TARGET) {
            try (Epoch _ = lock.get()) {
                // This transfer makes the connection, and ensures that the lock has been granted.
                window.get(new byte[1], TARGET, 0);
                window.flush(TARGET);
                runWhileStopped(window, transfers);
            }
        }
        world.barrier();
        if (world.rank() == TARGET) {
            CaseReport.print(epochName + ", the target's memory", failureOf(() -> checkMemory(window, transfers)));
        }
    }

    private List<Transfer> plan(String epochName) {
        List<Transfer> transfers = new ArrayList<>();
        long displacement = 0;
        for (Origin origin : Origin.values()) {
            for (int size : origin == Origin.LONG_VALUE ? new int[] {Long.BYTES} : SIZES) {
                String name = epochName + ", " + origin + ", " + size + " bytes";
                MemorySegment data = randomBytes.asSlice(random.nextLong(randomBytes.byteSize() - LARGEST), size);
                if (CaseReport.isSelected(name)) {
                    transfers.add(new Transfer(name, origin, displacement, data));
                }
                displacement += size;
            }
        }
        return transfers;
    }

    private void runWhileStopped(Window window, List<Transfer> transfers) throws Exception {
        try {
            for (Transfer transfer : transfers) {
                stopTarget();
                var inTime = new CompletableFuture<Boolean>()
                        .completeOnTimeout(false, DEADLINE.toMillis(), TimeUnit.MILLISECONDS);
                var resumedIfLate = inTime.thenAccept(completed -> {
                    if (!completed) {
                        signal("CONT");
                    }
                });
                Throwable failure = failureOf(() -> putAndGet(window, transfer));
                inTime.complete(true);
                resumedIfLate.join();
                if (failure == null) {
                    failure = failureOf(() -> {
                        assertTrue(inTime.join(), "it took over " + DEADLINE.toSeconds() + " s with rank 1 stopped");
                        assertTrue(isTargetStopped(), "rank 1 is no longer stopped");
                    });
                }
                CaseReport.print(transfer.name(), failure);
                if (!inTime.join() && ++lateCases == MOST_LATE_CASES) {
                    System.err.println(lateCases + " cases missed their deadline, so the remaining cases do not run");
                    job.abort(1);
                }
            }
        } finally {
            signal("CONT");
        }
    }

    private void putAndGet(Window window, Transfer transfer) {
        MemorySegment data = transfer.data();
        if (transfer.origin() == Origin.LONG_VALUE) {
            long value = data.get(JAVA_LONG_UNALIGNED, 0);
            window.putLong(value, TARGET, transfer.displacement());
            window.flush(TARGET);
            assertEquals(value, window.getLong(TARGET, transfer.displacement()));
            return;
        }
        try (Arena arena = transfer.origin() == Origin.SHARED_ARENA ? Arena.ofShared() : Arena.ofConfined()) {
            Object buffer = allocate(transfer.origin(), (int) data.byteSize(), arena);
            MemorySegment bytes = switch (buffer) {
                case byte[] array -> MemorySegment.ofArray(array);
                case ByteBuffer direct -> MemorySegment.ofBuffer(direct);
                default -> (MemorySegment) buffer;
            };
            bytes.copyFrom(data);
            window.put(buffer, TARGET, transfer.displacement());
            window.flush(TARGET);
            bytes.fill((byte) ~data.get(JAVA_BYTE, 0));
            window.get(buffer, TARGET, transfer.displacement());
            window.flush(TARGET);
            assertEquals(-1, data.mismatch(bytes), "the offset of the first wrong byte");
        }
    }

    private Object allocate(Origin origin, int size, Arena arena) {
        return switch (origin) {
            case LONG_VALUE -> throw new IllegalArgumentException("a value has no buffer");
            case HEAP_ARRAY -> new byte[size];
            case HEAP_SEGMENT -> MemorySegment.ofArray(new byte[size]);
            case DIRECT_BUFFER -> ByteBuffer.allocateDirect(size);
            case CONFINED_ARENA, SHARED_ARENA -> arena.allocate(size);
            case AUTO_ARENA -> Arena.ofAuto().allocate(size);
            case ALLOC_MEM -> Window.allocMem(size, arena);
            case OTHER_WINDOW -> otherWindow.memory().asSlice(0, size);
        };
    }

    private static void checkMemory(Window window, List<Transfer> transfers) {
        try (Epoch _ = window.lock(LockType.SHARED, TARGET)) {
            for (Transfer transfer : transfers) {
                MemorySegment region = window.memory()
                        .asSlice(transfer.displacement(), transfer.data().byteSize());
                assertEquals(-1, transfer.data().mismatch(region), transfer.name());
            }
        }
    }

    private static Throwable failureOf(Runnable check) {
        try {
            check.run();
            return null;
        } catch (RuntimeException | AssertionError failure) {
            return failure;
        }
    }

    private void stopTarget() throws InterruptedException {
        if (!isTargetStopped()) {
            signal("STOP");
            while (!isTargetStopped()) {
                Thread.sleep(1);
            }
        }
    }

    /** Checks every thread, because the signal reaches one thread first and the others run on for a moment. */
    private boolean isTargetStopped() {
        try {
            for (File thread : new File("/proc/" + targetPid + "/task").listFiles()) {
                String stat = Files.readString(thread.toPath().resolve("stat"));
                if (stat.charAt(stat.lastIndexOf(')') + 2) != 'T') {
                    return false;
                }
            }
            return true;
        } catch (IOException threadHasEnded) {
            return false;
        }
    }

    private void signal(String name) {
        Command.of("sh", "-c", "kill -" + name + " " + targetPid).run().assertClean();
    }
}
